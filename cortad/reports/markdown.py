"""Markdown for a pull request. The app's text stands in code spans, where it can neither link nor mention anyone."""

import re

from cortad.reports.report import Finding, Report
from cortad.wording import counted, quoted

MOST_FINDINGS = 20
MOST_SUMMARY_CHARACTERS = 10_000
"""These keep the report within the 65,536 characters of a comment on GitHub."""


def as_markdown(report: Report) -> str:
    summary = "\n".join(report.summary)
    if len(summary) > MOST_SUMMARY_CHARACTERS:
        summary = f"{summary[:MOST_SUMMARY_CHARACTERS]}…"
    fence = _fence(summary, least=3)
    blocks = [
        f"## {report.headline.removesuffix(report.project)}{_span(report.project)}",
        f"{fence}\n{summary}\n{fence}",
    ]
    blocks += [_finding(report, finding) for finding in report.findings[:MOST_FINDINGS]]
    if left_out := report.findings[MOST_FINDINGS:]:
        blocks.append(f"And {counted(len(left_out), 'more finding')}, which `cortad findings` lists.")
    return "\n\n".join(blocks) + "\n"


def _finding(report: Report, finding: Finding) -> str:
    example = finding.evidence[0]
    standing = "" if finding.key in report.failing else ", no worse than in the baseline"
    rows = {
        "Question": _span(finding.question),
        "Broke": f"in {finding.broke:,} of {finding.readings:,} replies at {_span(finding.endpoint)}",
        "User": _span(example.user),
        "Reply": _span(example.reply),
    }
    heading = f"### {finding.id} at {_span(finding.place)}{standing}\n\n"
    return heading + "\n".join(f"- **{name}:** {value}" for name, value in rows.items())


def _span(text: str) -> str:
    words = quoted(text)[1:-1]
    fence = _fence(words, least=1)
    return f"{fence} {words} {fence}"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
