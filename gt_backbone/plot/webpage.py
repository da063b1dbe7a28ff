"""A plotly figure as a page of its own, with a box that finds a vertex."""

import html
from pathlib import Path
from typing import Any

try:
    from plotly.graph_objects import Figure
except ImportError as error:
    raise ImportError("the interactive map needs plotly: conda install -c conda-forge plotly") from error

_BUTTONS = [["zoom2d", "pan2d", "resetScale2d", "toImage"]]
_PAGE = {
    "config": {"scrollZoom": True, "displaylogo": False, "modeBarButtons": _BUTTONS},
    "post_script": Path(__file__).with_name("finder.js").read_text(encoding="utf-8"),
    "default_height": "95vh",
}


def as_text(text: Any) -> str:
    """plotly reads tags and entities in all that it shows."""
    return html.escape(str(text), quote=False)


class MapFigure(Figure):
    def to_html(self, **options: Any) -> str:
        return super().to_html(**_PAGE | options)

    def write_html(self, file: Any, **options: Any) -> None:
        super().write_html(file, **_PAGE | options)

    def _ipython_display_(self) -> None:
        """A frame holds the whole page, so it needs no extension and no network."""
        from IPython.display import display

        frame = f'<iframe srcdoc="{html.escape(self.to_html())}" style="width:100%;height:560px;border:0"></iframe>'
        display({"text/html": frame}, raw=True)
