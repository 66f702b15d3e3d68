"""SVG, PNG and PDF at their printed size. A browser draws the SVG, and the other two are made from it."""

import io
import re
import unicodedata
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

from plotly.io.json import from_json_plotly, to_json_plotly

from biovnn_core.common.errors import InputError
from biovnn_core.figures.printing import PIXELS_PER_MILLIMETRE

SVG = "http://www.w3.org/2000/svg"
DOTS_PER_INCH, MILLIMETRES_PER_INCH = 600, 25.4
NO_BROWSER = (
    "Writing SVG, PNG or PDF needs Chrome or Chromium, and neither was found. Install one, run `kaleido_get_chrome`, "
    "or set BROWSER_PATH. A figure in .html, and the dashboard's exports, need neither."
)
ElementTree.register_namespace("", SVG)


def require_browser() -> None:
    """Say what to install, unless there is a browser to draw with."""
    from choreographer.browsers import Chromium

    if not Chromium.find_browser(skip_local=False):
        raise InputError(NO_BROWSER)


def draw(spec: dict[str, Any]) -> str:
    """A Plotly figure as SVG, from a headless browser that can reach no network."""
    import kaleido
    from choreographer.browsers import Chromium
    from choreographer.errors import BrowserDepsError, BrowserFailedError, ChromeNotFoundError

    class Offline(Chromium):
        def get_cli(self) -> Sequence[str]:
            # Chrome would call its maker on starting.
            closed = ["--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]
            return [*super().get_cli(), *closed]

    size = {side: spec["layout"][side] for side in ("width", "height")}
    try:
        return kaleido.calc_fig_sync(
            from_json_plotly(to_json_plotly(spec)),
            opts={"format": "svg", **size},
            kopts={"mathjax": False, "browser_cls": Offline},
        ).decode()
    except ChromeNotFoundError:
        raise InputError(NO_BROWSER) from None
    except (BrowserDepsError, BrowserFailedError) as error:
        raise InputError(f"The browser that draws SVG, PNG and PDF did not start: {error}") from None


def image(svg: str, kind: str, *, title: str, caption: str, source: str) -> bytes:
    """A drawn figure as ``svg``, ``png`` or ``pdf``, with its words in the file's metadata."""
    root = ElementTree.fromstring(re.sub(r"[₀-₉]+(?=[^<>]*</)", _lowered, svg))
    root.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    if kind == "svg":
        for tag, words in [("metadata", source), ("desc", caption), ("title", title)]:
            root.insert(0, ElementTree.Element(f"{{{SVG}}}{tag}"))
            root[0].text = words
        return _sized(root, 1, "mm").encode()

    import vl_convert

    # The converter takes a pixel for a point.
    svg, file = _sized(root, 72 / MILLIMETRES_PER_INCH, "px"), io.BytesIO()
    if kind == "png":
        from PIL import Image, PngImagePlugin

        about = PngImagePlugin.PngInfo()
        for key, words in {"Title": title, "Description": caption, "Source": source}.items():
            about.add_itxt(key, words)
        picture = Image.open(io.BytesIO(vl_convert.svg_to_png(svg, ppi=DOTS_PER_INCH)))
        picture.convert("RGB").save(file, "png", pnginfo=about, dpi=(DOTS_PER_INCH, DOTS_PER_INCH))
    else:
        from pypdf import PdfReader, PdfWriter

        document = PdfWriter()
        document.add_page(PdfReader(io.BytesIO(vl_convert.svg_to_pdf(svg))).pages[0])
        document.add_metadata({"/Title": title, "/Subject": caption, "/Creator": source})
        document.write(file)
    return file.getvalue()


def _sized(root: ElementTree.Element, per_millimetre: float, unit: str) -> str:
    for side in ("width", "height"):
        size = float(root.attrib[side]) / PIXELS_PER_MILLIMETRE * per_millimetre
        root.set(side, f"{size if unit == 'mm' else round(size):.5g}{unit}")
    return ElementTree.tostring(root, encoding="unicode")


def _lowered(digits: re.Match[str]) -> str:
    """Arial has no subscripts, and one missing letter would set its whole line in another font."""
    return f'<tspan baseline-shift="-20%" font-size="75%">{unicodedata.normalize("NFKC", digits[0])}</tspan>'
