"""One self-contained page, with no script and nothing to fetch."""

from jinja2 import Environment, PackageLoader

from cortad.reports.report import Report

TEMPLATES = Environment(loader=PackageLoader("cortad.reports", "."), autoescape=True, trim_blocks=True)


def as_html(report: Report) -> str:
    return TEMPLATES.get_template("report.html").render(report=report)
