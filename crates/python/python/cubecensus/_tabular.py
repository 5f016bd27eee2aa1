"""The views that tabular results share: text, HTML for notebooks, and pandas."""

import abc
import html
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

if TYPE_CHECKING:
    import pandas

# A longer table shows its first and last rows.
MAX_SHOWN_ROWS = 200
MAX_INT64 = 2**63 - 1

Record = TypeVar("Record", bound=NamedTuple)


def format_cell(value: object) -> str:
    """Formats `value` for people."""
    if isinstance(value, float):
        return f"{value:.4f}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return "" if value is None else str(value)


class Tabular(abc.ABC):
    """A result that has named columns of equal length."""

    @abc.abstractmethod
    def to_dict(self) -> Mapping[str, Sequence[object]]:
        """Returns the columns, under the keys of the command's CSV."""

    def to_pandas(self) -> "pandas.DataFrame":
        """Returns the columns as a data frame. Integers beyond 63 bits stay exact, as objects.

        Raises:
            ImportError: pandas is not installed.
        """
        import pandas

        def create_series(values: Sequence[object]) -> "pandas.Series":
            is_large = any(isinstance(value, int) and value > MAX_INT64 for value in values)
            return pandas.Series(list(values), dtype=object if is_large else None)

        return pandas.DataFrame(
            {key: create_series(values) for key, values in self.to_dict().items()}
        )

    def _format_rows(self) -> list[list[str]]:
        """Returns the heading and the shown rows, as text."""
        columns = self.to_dict()
        rows = list(zip(*columns.values(), strict=True))
        if len(rows) > MAX_SHOWN_ROWS:
            rows[MAX_SHOWN_ROWS // 2 : -MAX_SHOWN_ROWS // 2] = [("...",) * len(columns)]
        return [list(columns), *([format_cell(value) for value in row] for row in rows)]

    def __repr__(self) -> str:
        rows = self._format_rows()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.rjust, row, widths)).rstrip() for row in rows)

    def _repr_html_(self) -> str:
        def format_row(tag: str, cells: list[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

        heading, *rows = self._format_rows()
        body = "".join(format_row("td", row) for row in rows)
        return f"<table><thead>{format_row('th', heading)}</thead><tbody>{body}</tbody></table>"


class Records(Tabular, list[Record]):
    """A list of named tuples that also shows as a table."""

    def to_dict(self) -> Mapping[str, Sequence[object]]:
        """Returns a column for each field that some record has."""
        keys = self[0]._fields if self else ()
        columns = {key: [getattr(record, key) for record in self] for key in keys}
        return {
            key: values
            for key, values in columns.items()
            if any(value is not None for value in values)
        }
