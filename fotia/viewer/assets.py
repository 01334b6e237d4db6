"""The viewer's scripts and styles. BokehJS draws the map, and is read from the installed Bokeh."""

from importlib.metadata import distribution
from pathlib import Path

_OWN = Path(__file__).with_name("web")
_SCRIPTS = ("basics.js", "tables.js", "canvas.js", "search.js", "viewer.js")


def script() -> str:
    """It defines `Fotia`, and is safe inside a <script> element."""
    # Found without importing Bokeh, none of whose Python is needed.
    bokeh = Path(str(distribution("bokeh").locate_file("bokeh/server/static/js/bokeh.min.js")))
    files = [bokeh, *(_OWN / name for name in _SCRIPTS)]
    return "\n".join(file.read_text("utf-8") for file in files).replace("</script", r"<\/script")


def styles() -> str:
    return (_OWN / "viewer.css").read_text("utf-8")
