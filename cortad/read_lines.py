"""The lines in which `cortad read` and `status` both tell of a read."""

from collections import Counter

from cortad.schema.read import Rule, Standard
from cortad.wording import DECIDERS, counted, quoted


def rules_heading(rules: list[Rule]) -> str:
    return f"Rules in the code: {len(rules):,}, in {counted(len({rule.path for rule in rules}), 'file')}."


def rule_line(rule: Rule) -> str:
    return f"  {rule.path}:{rule.line}  {quoted(rule.text)}"


def standards_heading(standards: list[Standard]) -> str:
    count = Counter(standard.verdict for standard in standards)
    decided = f"{count['met'] + count['missed']:,} decided, {count['met']:,} met, {count['missed']:,} missed"
    return f"Engineering standards: {decided}."


def standard_line(standard: Standard) -> str:
    decider = DECIDERS[standard.decider]
    by = f"waits for {decider}" if standard.verdict == "unclear" and standard.excerpt else f"decided by {decider}"
    return f"  {standard.path}:{standard.line}  {standard.title}: {standard.reason.removesuffix('.')} ({by})"
