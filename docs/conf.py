"""Sphinx settings for `make site`, which builds the README, the manual and the notebooks.

The menu follows the README's list of pages, and the API reference follows the `__all__` lists.
"""

import importlib
import inspect
import re
import shutil
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sphinx.ext.napoleon import Config, GoogleDocstring

ROOT = Path(__file__).parents[1]
PACKAGES = ("rummy_env", "rummy_agents", "rummy_training")

project = "rummy-env"
release = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
root_doc = "README"
include_patterns = [
    "README.md",
    "CHANGELOG.md",
    "docs/**.md",
    "notebooks/README.md",
    "notebooks/*.ipynb",
]
exclude_patterns = [".*", "**/.*", "build", "runs"]

extensions = ["myst_nb", "sphinx.ext.autodoc"]
myst_heading_anchors = 4
smartquotes = False  # Docstrings quote Python strings.
nb_execution_mode = "off"
nb_ipywidgets_js = {}  # They would be loaded from another site.
nb_mime_priority_overrides = [("html", "application/vnd.jupyter.widget-view+json", None)]
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_preserve_defaults = True
add_module_names = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_theme_options = {"light_css_variables": {"code-font-size": "72%"}}  # 100 columns fit.
html_title = f"{project} {release}"
html_show_copyright = html_copy_source = False


def menu(readme: str) -> str:
    """Hidden tables of contents. Pages that the README does not list come last."""
    listed = re.findall(r"\]\((docs/\w+)\.md\)", readme.partition("\n## Manual")[2])
    parts = {
        "Manual": dict.fromkeys([*listed, *_pages("docs", "*.md"), "CHANGELOG"]),
        "Course": ["notebooks/README", *_pages("notebooks", "*.ipynb")],
        "API reference": [f"docs/reference/{package}" for package in PACKAGES],
    }
    return "".join(
        "\n".join(["\n```{toctree}", ":hidden:", f":caption: {caption}", *pages, "```\n"])
        for caption, pages in parts.items()
    )


def _pages(folder: str, pattern: str) -> list[str]:
    return sorted(f"{folder}/{path.stem}" for path in (ROOT / folder).glob(pattern))


def public_modules(package: str) -> list[str]:
    """The modules that have an `__all__`, starting with the shortest paths."""
    root = Path(str(importlib.import_module(package).__file__)).parent
    found = (
        ".".join(path.relative_to(root.parent).with_suffix("").parts).removesuffix(".__init__")
        for path in root.rglob("[!.]*.py")
        if re.search(r"(?m)^__all__\b", path.read_text("utf-8"))
    )
    return sorted(found, key=lambda name: (name.count("."), name))


def reference(package: str) -> Iterator[str]:
    """A section for each module. An object that has several paths appears under the shortest."""
    shown: list[tuple[str, Any]] = []
    for path in public_modules(package):
        module = importlib.import_module(path)
        names = dir(module) if "__dir__" in vars(module) else sorted(module.__all__)
        members = [(name, getattr(module, name)) for name in names]
        new = [(n, x) for n, x in members if not any(n == m and x is y for m, y in shown)]
        shown += new
        entries = [_entry(path, name, x) for name, x in new if not inspect.ismodule(x)]
        if entries:
            summary = (module.__doc__ or "").partition("\n\n")[0]
            title = "Top level" if path == package else f"`{path}`"
            yield f"## {title}\n\n{summary}\n\n```{{eval-rst}}\n.. module:: {path}\n"
            yield from [*entries, "```\n"]


def _entry(module: str, name: str, value: Any) -> str:
    if not str(getattr(value, "__module__", "")).startswith(PACKAGES) or not callable(value):
        return f".. autodata:: {module}.{name}\n   :no-value:\n"
    if not inspect.isclass(value):
        return f".. autofunction:: {module}.{name}\n"
    foreign = [base.__name__ for base in value.__mro__ if not base.__module__.startswith(PACKAGES)]
    options = [":members:", ":undoc-members:", f":inherited-members: {', '.join(foreign)}"]
    return "\n   ".join([f".. autoclass:: {module}.{name}", *options]) + "\n"


def _complete(app: Any, page: str, source: list[str]) -> None:
    if page == root_doc:
        source[0] += menu(source[0])
    elif page.startswith("notebooks/"):  # Only JupyterLab's anchors keep their capitals.
        source[0] = re.sub(r"(?<=\.md#)[\w-]+", lambda anchor: anchor[0].lower(), source[0])
    elif page.startswith("docs/reference/"):
        introduction = source[0].partition("<!-- reference -->")[0]
        source[0] = "\n".join([introduction, *reference(page.rpartition("/")[2])])


def _convert(app: Any, what: str, name: str, value: Any, options: Any, lines: list[str]) -> None:
    """Docstrings put code in single backticks, as Markdown does, and use Google's sections."""
    text = "\n".join(lines)
    inherited = (inspect.getdoc(value) or "", inspect.getdoc(type(value)) or "")
    if what in ("data", "attribute") and text.strip() in map(str.strip, inherited):
        text = ""  # A constant without a docstring would get that of its type.
    text = re.sub(r"(?<!`)`([^`]+)`(?!`)", r"``\1``", re.sub(r"(`[^`]+`)(\w?)", _spaced, text))
    lines[:] = GoogleDocstring(text, Config(napoleon_use_ivar=True), what="function").lines()


def _spaced(found: re.Match[str]) -> str:
    """reStructuredText needs an escaped space between code and a letter, as in "`Meld`s"."""
    return rf"{found[1]}\ {found[2]}" if found[2] else found[1]


def _finish(app: Any, error: Exception | None) -> None:
    if error is None:
        shutil.copy(app.outdir / "README.html", app.outdir / "index.html")
        # Sphinx does not see the images that the README places with HTML.
        shutil.copytree(ROOT / "docs/images", app.outdir / "docs/images", dirs_exist_ok=True)


def setup(app: Any) -> None:
    app.connect("source-read", _complete)
    app.connect("autodoc-process-docstring", _convert)
    app.connect("build-finished", _finish)
