"""Games as text and pictures, and records as web pages and GIFs.

`to_rgb` and `to_gif` need Pillow, from the `render` extra.
"""

from rummy_env.render._html import to_html
from rummy_env.render._raster import to_gif, to_rgb
from rummy_env.render.svg import to_svg
from rummy_env.render.text import to_text

__all__ = ["to_gif", "to_html", "to_rgb", "to_svg", "to_text"]
