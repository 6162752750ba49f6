import json
from html.parser import HTMLParser

import pytest
from junitparser import JUnitXml
from markdown_it import MarkdownIt
from sarif_pydantic import Sarif

from cortad.reports import FORMATS, report_of
from tests.support.runs import RULES, careless, read_of

MARKUP = "<img src=x onerror=alert(1)> ]]> ``` [pay](https://example.com) @everyone {0} \x0b\uffff\n# Heading"


@pytest.fixture
def report(bench):
    bench.edit(lambda messages: careless(messages) + MARKUP, read_of([*RULES, 'Never say "<b>" or "onerror".']))
    bench.run(trials=8)
    answer = bench.tool("findings")
    return report_of(answer["text"], answer["data"], project="<i>shop</i>", prefix="apps/my api/")


def tags_in(html):
    tags = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.feed(html)
    return tags


def test_junit_fails_the_broken_questions_and_skips_the_undecided(report):
    (suite,) = JUnitXml.fromstring(FORMATS["junit"](report).encode())

    failed = {case.classname for case in suite if case.is_failure}
    assert failed == {finding.place for finding in report.findings} >= {"prompts.py:3", "prompts.py:4"}
    assert "prompts.py:6" in {case.classname for case in suite if case.is_skipped}
    assert (suite.tests, suite.failures) == (len(report.questions) + 1, len(report.findings))


def test_sarif_places_each_finding_from_the_repositorys_root(report):
    text = FORMATS["sarif"](report)

    (run,) = Sarif.model_validate_json(text).runs
    places = [result.locations[0].physical_location for result in run.results]
    assert {each.artifact_location.uri for each in places} == {"apps/my%20api/prompts.py"}
    assert [each.region.start_line for each in places] == [finding.line for finding in report.findings]
    assert r"\[pay\]" in json.loads(text)["runs"][0]["results"][0]["message"]["text"]


def test_the_apps_markup_stays_text_in_markdown_and_html(report):
    rendered = MarkdownIt("commonmark").render(FORMATS["markdown"](report))
    page = FORMATS["html"](report)

    assert tags_in(rendered) == {"h2", "h3", "pre", "code", "ul", "li", "strong"}
    assert not tags_in(page) & {"img", "a", "b", "i", "script", "link"}
    assert "onerror" in rendered
    assert "<mark>" in page


def test_a_check_that_could_not_test_is_an_error_in_every_format():
    failed = report_of("Your app did not start.", {"findings": [], "outcome": "untested"}, project="shop", prefix="")

    (suite,) = JUnitXml.fromstring(FORMATS["junit"](failed).encode())
    assert suite.errors == 1
    assert not json.loads(FORMATS["sarif"](failed))["runs"][0]["invocations"][0]["executionSuccessful"]
    assert all("Your app did not start." in write(failed) for write in FORMATS.values())


def test_markdown_fits_a_comment_on_github_however_much_got_worse():
    failed = report_of(
        "A question got worse.\n" * 9999, {"findings": [], "outcome": "findings"}, project="a", prefix=""
    )

    assert len(FORMATS["markdown"](failed)) < 65_536
