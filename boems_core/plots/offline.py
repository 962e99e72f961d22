"""An HTML page with Plotly inside it, so that it works offline. Its template extends offline.html."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from boems_core.base.numerals import numeral
from boems_core.plots.theme import template


def offline_page(name: str, /, **values: Any) -> str:
    environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.filters["plotly"] = lambda figure: to_json_plotly(figure.to_dict())
    environment.filters["numeral"] = numeral
    return environment.get_template(name).render(
        values, plotly=get_plotlyjs(), templates=[template(), template(dark=True)]
    )
