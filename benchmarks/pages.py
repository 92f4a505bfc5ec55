"""Writing measured tables into the docs."""

from pathlib import Path

import pandas as pd

DOCS = Path(__file__).parents[1] / "docs"


def markdown(table: pd.DataFrame) -> str:
    """A frame as a Markdown table, with floats to three significant digits."""
    rows = [list(table.columns), ["---"] * table.shape[1], *table.itertuples(index=False)]
    return "\n".join("| " + " | ".join(map(_cell, row)) + " |" for row in rows)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if pd.isna(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value).replace("|", r"\|")


def publish(page: str, name: str, content: pd.DataFrame | str) -> None:
    """Print a table, and put it between ``<!-- name -->`` and ``<!-- /name -->`` in a page.

    ``page`` is relative to ``docs/``. A page without the markers gets them at its end.
    """
    text = content if isinstance(content, str) else markdown(content)
    print(text, flush=True)
    path, start, end = DOCS / page, f"<!-- {name} -->", f"<!-- /{name} -->"
    old = path.read_text(encoding="utf-8") if path.exists() else ""
    if start not in old:
        old += f"\n{start}{end}\n"
    before, after = old.split(start)[0], old.split(end)[1]
    path.write_text(f"{before}{start}\n\n{text}\n\n{end}{after}", encoding="utf-8")
