"""A test's report as one page, to print and sign."""

from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from cgan.evidence.headline import percent
from cgan.messages.releases import Report


def render(report: Report) -> str:
    title = report.test.result.capitalize()
    return _templates.get_template("report.html").render(dict(report), title=title)


def _moment(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%d %H:%M UTC")


def _css_string(text: str) -> Markup:
    """Every character is escaped, so that a name cannot end the string or the style sheet."""
    return Markup('"{}"').format("".join(f"\\{ord(letter):06x}" for letter in text))


_templates = Environment(
    loader=PackageLoader("app.api"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "percent": percent,
    "moment": _moment,
    "css_string": _css_string,
    "number": "{:.15g}".format,
}
