"""SARIF 2.1.0, which code scanning shows at each rule's line."""

import json
import re
from typing import Any
from urllib.parse import quote

from cortad import __version__
from cortad.reports.report import Finding, Report
from cortad.wording import quoted

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
PLACE_OF_OWN_RULES = "cortad.toml"
"""Code scanning refuses a result with no place, and a rule that was added in the Lab has none."""


def as_sarif(report: Report) -> str:
    rules = {each.key: {"id": each.key, "shortDescription": {"text": each.question}} for each in report.findings}
    notes = [{"level": "note", "message": {"text": _plain(line)}} for line in report.summary]
    run = {
        "tool": {"driver": {"name": "Cortad", "version": __version__, "rules": list(rules.values())}},
        "invocations": [{"executionSuccessful": report.outcome != "untested", "toolExecutionNotifications": notes}],
        "results": [_result(report, finding) for finding in report.findings],
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _result(report: Report, finding: Finding) -> dict[str, Any]:
    example = finding.evidence[0]
    text = f"{finding.question} {finding.rate} User: {quoted(example.user)} Reply: {quoted(example.reply)}"
    file = {"uri": quote(report.prefix + (finding.path or PLACE_OF_OWN_RULES)), "uriBaseId": "%SRCROOT%"}
    return {
        "ruleId": finding.key,
        "level": "error" if finding.key in report.failing else "warning",
        "message": {"text": _plain(text)},
        "locations": [{"physicalLocation": {"artifactLocation": file, "region": {"startLine": finding.line or 1}}}],
        "partialFingerprints": {"cortadFinding/v1": f"{finding.key} {finding.endpoint}"},
    }


def _plain(text: str) -> str:
    """In a SARIF message, square brackets make a link and curly ones a placeholder."""
    return re.sub(r"[\\\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")
