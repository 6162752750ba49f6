import pytest

from cortad.spelling import tokens_of


@pytest.mark.parametrize("text", ["Tom's café", "TOM&#39;S caf&eacute;", "tom\\u0027s\\ncaf\\u00e9"])
def test_escapes_and_case_do_not_change_the_tokens(text):
    assert tokens_of(text) == ["tom", "'", "s", "café"]


def test_an_entity_of_thousands_of_digits_spoils_nothing_after_it():
    assert tokens_of(f"&#{'9' * 5_000}; a &amp; b")[-3:] == ["a", "&", "b"]
