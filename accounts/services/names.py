from accounts.models import NAME_LENGTH
from cortad.masking import clean


def tidy_name(name: str) -> str:
    """A name on one line that fits its column. Names also come from folders and machines, which no form checks."""
    return " ".join(clean(name).split())[:NAME_LENGTH].rstrip() or "Untitled"
