"""Figures for programs and spreadsheets: JSON and CSV."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = "=", "+", "-", "@"


def plain(data: Any) -> Any:
    """JSON data, with null where JSON has no number. A DataFrame goes by row, and then column."""
    if hasattr(data, "index") and hasattr(data, "columns"):
        if data.index.nlevels == 1:
            return plain(data.to_dict("index"))
        groups = data.groupby(level=0, sort=False)
        return {label: plain(rows.droplevel(0)) for label, rows in groups}
    if isinstance(data, Mapping):
        return {str(key): plain(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [plain(value) for value in data]
    if isinstance(data, float):
        return float(data) if math.isfinite(data) else None
    return data


def csv(table: "pd.DataFrame", labels: str) -> str:
    """A label that a spreadsheet would take for a formula gets an apostrophe."""

    def marked(label: str) -> str:
        # Marking those that start with the apostrophe too keeps distinct labels distinct.
        return "'" + label if label.startswith((*_FORMULA_STARTS, "'")) else label

    safe = table.assign(**{labels: table[labels].map(marked)})
    return str(safe.to_csv(index=False, lineterminator="\n"))
