"""Page templates. Everything that goes into one is escaped, so users' text stays text."""

from functools import cache
from typing import TYPE_CHECKING

from scorecard_app import words
from scorecard_app.bundled import resource

if TYPE_CHECKING:
    from jinja2 import Environment, Template


def fill(name: str, /, **content: object) -> str:
    """Fill a template of `resources/`. The functions of `words` are its filters."""
    return template(name).render(content)


def template(name: str) -> "Template":
    """A template of `resources/`, compiled on first use."""
    return _environment().get_template(name)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(resource("")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for name in ("number", "percent", "risk_percent", "listing"):
        environment.filters[name] = getattr(words, name)
    environment.filters["counted"] = words.count
    return environment
