"""HTML tables, for notebooks. Every text is escaped, since a model chooses its own names."""

import html
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

Row = Mapping[str, Any]

_MOST_ROWS, _MOST_ITEMS = 60, 8
_SHARES = ("error", "share", "utilisation", "offloaded")


def _time(seconds: float) -> str:
    for unit, size in [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)]:
        if abs(seconds) >= 0.9995 * size:
            return f"{seconds / size:,.{2 if seconds < 9.995 * size else 1}f} {unit}"
    return f"{seconds * 1e9:.3g} ns" if seconds else "0"


def _is_time(key: str) -> bool:
    return key.endswith("seconds") or (key.endswith("_s") and not key.endswith("per_s"))


def _text(key: str, value: Any) -> str:
    """The name of a field says what its number is."""
    if isinstance(value, Mapping):
        return ", ".join(f"{name} {_text(name, item)}" for name, item in value.items())
    if isinstance(value, list):
        return ", ".join(
            [_text(key, item) for item in value[:_MOST_ITEMS]] + ["…"] * (len(value) > _MOST_ITEMS)
        )
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    if _is_time(key):
        return _time(value)
    if key.endswith(_SHARES):
        return f"{100 * value:.3g}%"
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.4g}"


def _cell(tag: str, text: str) -> str:
    # A name that is not UTF-8 cannot be sent to a notebook, and a dollar sign would start a formula there.
    shown = html.escape(text.encode("utf-8", "replace").decode()).replace("$", "<span>$</span>")
    return f'<{tag} style="text-align: left">{shown}</{tag}>'


def _heading(key: str) -> str:
    return _cell("th", key.removesuffix("_s") if _is_time(key) else key)


def _table(caption: str, rows: Iterable[str]) -> str:
    return f"<table>{_cell('caption', caption) if caption else ''}<tr>{'</tr><tr>'.join(rows)}</tr></table>"


def fields(caption: str, record: Row) -> str:
    """One line for each field that has a value."""
    rows = [_heading(key) + _cell("td", text) for key, value in record.items() if (text := _text(key, value))]
    return _table(caption, rows) if rows else ""


def records(caption: str, rows: Sequence[Row], keys: Sequence[str] = ()) -> str:
    """One line for each record. Without `keys`, it has a column for every field."""
    if not rows:
        return ""
    keys = keys or list({key: None for row in rows for key in row})
    lines = ["".join(_cell("td", _text(key, row.get(key))) for key in keys) for row in rows[:_MOST_ROWS]]
    if len(rows) > _MOST_ROWS:
        lines.append(_cell("td", f"and {len(rows) - _MOST_ROWS} more"))
    return _table(caption, ["".join(map(_heading, keys)), *lines])


def sentences(caption: str, texts: Sequence[str]) -> str:
    return _table(caption, (_cell("td", text) for text in texts[:_MOST_ROWS])) if texts else ""
