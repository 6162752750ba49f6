"""JUnit XML: a test case for each question, and one for the run as a whole."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from cortad.reports.report import Asked, Finding, Report
from cortad.wording import quoted

NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def as_junit(report: Report) -> str:
    found = defaultdict(list)
    for finding in report.findings:
        found[finding.key].append(finding)
    cases = [_question_case(report, question, found[question.key]) for question in report.questions]
    whole = Element("testcase", classname="cortad", name="The run as a whole")
    summary = "\n".join(report.summary)
    if report.outcome == "untested":
        SubElement(whole, "error", message=report.headline).text = summary
    elif report.outcome == "findings" and not any(case.find("failure") is not None for case in cases):
        SubElement(whole, "failure", message=report.headline).text = summary
    else:
        SubElement(whole, "system-out").text = summary

    suites = Element("testsuites")
    suite = SubElement(suites, "testsuite", name=f"cortad: {report.project}", tests=str(len(cases) + 1))
    suite.extend([whole, *cases])
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    indent(suites)
    return NOT_XML.sub("\ufffd", f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(suites, encoding="unicode")}\n')


def _question_case(report: Report, question: Asked, findings: list[Finding]) -> Element:
    case = Element("testcase", classname=question.place, name=question.question)
    details = "\n".join(line for finding in findings for line in _lines(finding))
    if question.key in report.failing:
        message = findings[0].rate if findings else "It got worse than in the baseline."
        SubElement(case, "failure", message=message).text = details
    elif not question.readings:
        SubElement(case, "skipped", message="No reading was decided.")
    elif findings:
        SubElement(case, "system-out").text = f"No worse than in the baseline.\n{details}"
    return case


def _lines(finding: Finding) -> list[str]:
    examples = [f"User: {quoted(each.user)}\nReply: {quoted(each.reply)}" for each in finding.evidence]
    return [f"{finding.id}: {finding.rate}", *examples]
