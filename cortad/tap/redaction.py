"""Masks a call's record before anyone can read it."""

import re
from collections.abc import Mapping
from functools import lru_cache

from msgspec.structs import replace

from cortad.masking import clean, mask_personal, mask_secrets
from cortad.tap.records import Message, ModelCall

_SECRET_NAME = re.compile(r"(?:key|token|secret|password|authorization)$", re.IGNORECASE)


def credentials_in(values: Mapping[str, str]) -> frozenset[str]:
    """The credentials among variables, headers or query parameters. A plain word would be masked in prompts too."""
    found = (value.rpartition(" ")[2] for name, value in values.items() if _SECRET_NAME.search(name))
    return frozenset(value for value in found if not value.isalpha() or len(value) >= 16)


def redact(call: ModelCall, known: frozenset[str]) -> ModelCall:
    return replace(
        call,
        model=masked(call.model, known),
        system=masked(call.system, known),
        messages=[redact_message(message, known) for message in call.messages],
        tool_descriptions=masked(call.tool_descriptions, known),
        tools_barred=[clean(name) for name in call.tools_barred],
        tool_calls=[
            replace(each, name=clean(each.name), arguments=masked(each.arguments, known)) for each in call.tool_calls
        ],
        output=masked(call.output, known),
        fault=call.fault and replace(call.fault, detail=masked(call.fault.detail, known)),
    )


def redact_message(message: Message, known: frozenset[str]) -> Message:
    return replace(message, content=masked(message.content, known, personal=message.role == "tool"))


@lru_cache(maxsize=1024)
def masked(text: str, known: frozenset[str], *, personal: bool = False) -> str:
    """Remembered, since every call repeats the prompt and the history."""
    text = mask_secrets(clean(text), known)
    return mask_personal(text) if personal else text
