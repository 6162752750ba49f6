import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cortad.schema.read import Prompt, Read, Rule
from runs.lab.annotation import excerpt, rows_of


def prompt(text, line=10, end_line=None):
    return Prompt(key="p", path="a.py", line=line, end_line=end_line or line + text.count("\n") + 1, text=text)


def rule(text, line):
    return Rule(key=f"{text}@{line}", path="a.py", line=line, end_line=line, text=text, prompt="p")


def shown(rows):
    return [(row.line, row.before, row.words, row.after) for row in rows]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_each_rule_is_found_on_its_line(newline):
    text = newline.join(["You are Pip.", "", "- Be brief. (always)", "- No emoji.", ""])

    assert shown(rows_of(prompt(text), [rule("No emoji.", 13), rule("Be brief.", 12)])) == [
        (10, "You are Pip.", "", ""),
        (11, "", "", ""),
        (12, "- ", "Be brief.", " (always)"),
        (13, "- ", "No emoji.", ""),
    ]


def test_rules_in_one_paragraph_get_a_row_each():
    rows = rows_of(prompt("Hello. Be brief. No emoji."), [rule("Be brief.", 10), rule("No emoji.", 10)])

    assert shown(rows) == [(10, "Hello. ", "Be brief.", " "), (10, "", "No emoji.", "")]


def test_a_wrapped_rule_is_one_row_and_later_lines_keep_their_numbers():
    rows = rows_of(prompt("Never state\n  a price.\nBye."), [rule("Never state a price.", 10)])

    assert shown(rows) == [(10, "", "Never state\n  a price.", ""), (12, "Bye.", "", "")]


def test_a_wrapped_rule_keeps_its_place_before_a_repeat_on_one_line():
    rows = rows_of(prompt("Be\n  brief.\nBe brief."), [rule("Be brief.", 10), rule("Be brief.", 12)])

    assert shown(rows) == [(10, "", "Be\n  brief.", ""), (12, "", "Be brief.", "")]


def test_a_rule_stated_twice_is_marked_twice():
    rows = rows_of(prompt("Be brief.\nBe brief."), [rule("Be brief.", 10), rule("Be brief.", 11)])

    assert [(row.line, row.rule.line) for row in rows] == [(10, 10), (11, 11)]


def test_text_that_starts_below_its_quote_is_numbered_from_its_rules():
    assert [row.line for row in rows_of(prompt("Hi.\nBe brief."), [rule("Be brief.", 12)])] == [11, 12]


def test_lines_made_by_escapes_get_no_invented_numbers():
    rows = rows_of(prompt("Hi.\nBe brief.\nBye.", end_line=10), [rule("Be brief.", 10)])

    assert [row.line for row in rows] == [0, 10, 0]


def test_a_rule_that_is_not_in_the_text_still_gets_a_row():
    assert shown(rows_of(prompt("Hi."), [rule("Be brief.", 30)]))[-1] == (30, "", "Be brief.", "")


def test_an_excerpt_is_the_rule_among_its_neighbours():
    rules = [rule(f"Rule {line}.", line) for line in range(10, 30)]
    read = Read(rules=rules, prompts=[prompt("\n".join(each.text for each in rules))])

    assert [row.line for row in excerpt(read, rules[10].key)] == [17, 18, 19, 20, 21, 22, 23]
    assert excerpt(read, "") == []


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("ab. \n(", max_size=30), st.lists(st.text("ab. (", max_size=5), max_size=5))
def test_no_text_is_lost_and_every_rule_is_shown_once(text, wordings):
    rules = [rule(words, line) for line, words in enumerate(wordings, 10)]

    rows = rows_of(prompt(text), rules)

    assert sorted(row.rule.key for row in rows if row.rule) == sorted(each.key for each in rules)
    assert "".join("".join(row.before + row.words + row.after for row in rows).split()).startswith(
        "".join(text.split())
    )
