"""Turns results into Markdown, and puts it between a page's marks."""

import re
import statistics
from typing import Any

from performance.runs import Cell, Result, Row, Timed

Figure = dict[str, Any]  # one entry of figures.toml

MARK = re.compile(r"(<!-- measured ([\w-]+) -->\n).*?(<!-- end measured -->)", re.DOTALL)
_CODE_COLUMNS = {"set", "scheme", "protocol"}


def number(value: float) -> str:
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 100 else f"{value:.3g}"


def grid(headings: list[str], rows: list[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _text(key: str, cell: Cell) -> str:
    value = cell.median if isinstance(cell, Timed) else cell
    if value is None:
        return "-"
    if isinstance(value, str):
        return f"`{value}`" if key in _CODE_COLUMNS else value
    return number(value)


def _is_wanted(row: Row, figure: Figure) -> bool:
    patterns = figure.get("rows", {}).items()
    return all(re.fullmatch(pattern, str(row[key])) for key, pattern in patterns)


def _method(result: Result, cells: list[Cell]) -> str:
    spreads = [cell.spread for cell in cells if isinstance(cell, Timed)]
    if not spreads:
        return f"Measured by `{result.command}`, with the same result in each round."
    return (
        f"Measured by `{result.command}`. Each figure is the median of {result.rounds} rounds, "
        f"with a typical spread of {statistics.median(spreads):.0%} "
        f"and at most {max(spreads):.0%}."
    )


def table(figure: Figure, result: Result) -> str:
    columns: dict[str, str] = figure["columns"]
    rows = [row for row in result.tables[figure.get("table", 0)] if _is_wanted(row, figure)]
    if missing := [key for key in columns if not any(key in row for row in rows)]:
        raise ValueError(f"`{result.command}` gives no {', '.join(missing)}")
    texts = [[_text(key, row.get(key)) for key in columns] for row in rows]
    method = _method(result, [row.get(key) for row in rows for key in columns])
    return f"{grid(list(columns.values()), texts)}\n\n{method}"


def fill(page: str, figures: dict[str, str]) -> str:
    return MARK.sub(lambda mark: f"{mark[1]}{figures[mark[2]]}\n{mark[3]}", page)
