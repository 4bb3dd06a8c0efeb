"""What all results share: each describes itself as one document, and gets every format."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, overload

from rummy_env._util.files import StrPath, write_atomic
from rummy_training.reports.document import Callout, Document, shown
from rummy_training.reports.writers import html, latex, markdown, text


class Report(ABC):
    """A result that prints as text and shows as HTML in a notebook.

    A dataclass that derives from it needs `repr=False`.
    """

    @abstractmethod
    def document(self) -> Document:
        """What it has to say, in no format yet."""

    def __repr__(self) -> str:
        return text.write(self.document())

    def _repr_html_(self) -> str:
        return html.fragment(self.document())

    @overload
    def to_html(self, path: None = None) -> str: ...
    @overload
    def to_html(self, path: StrPath) -> Path: ...
    def to_html(self, path: StrPath | None = None) -> str | Path:
        """Write a self-contained page with plots. Without a path, return the page."""
        page = html.page(self.document())
        return page if path is None else write_atomic(path, page)

    def to_markdown(self, path: StrPath | None = None, *, whole: bool = False) -> str:
        """The main table and any warnings, or with `whole` all. It is also written to `path`."""
        return self._written(markdown.write, path, whole)

    def to_latex(self, path: StrPath | None = None, *, whole: bool = False) -> str:
        """As `to_markdown`. A table is a `tabular`, and needs the package booktabs."""
        return self._written(latex.write, path, whole)

    def _written(self, write: Callable[[Document], str], path: StrPath | None, whole: bool) -> str:
        document = self.document()
        if not whole:
            callouts = (x for x in shown(document.parts, "page") if isinstance(x, Callout))
            warnings = {x.text: x for x in callouts if x.kind == "warning"}.values()
            document = Document("", [document.main_table(), *warnings])
        source = write(document)
        if path is not None:
            write_atomic(path, source + "\n")
        return source


class DataReport(Report):
    """A result that is also JSON data."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Its figures as JSON data."""

    def to_json(self, path: StrPath) -> Path:
        """Write `to_dict()`."""
        return write_atomic(path, json.dumps(self.to_dict(), indent=2, allow_nan=False) + "\n")
