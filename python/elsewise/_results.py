"""Results that are documents rather than tables."""

import html
import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

import narwhals.stable.v2 as nw

from elsewise import _native
from elsewise._cells import Named
from elsewise._frames import Origin, Table
from elsewise._notes import Note

# As the library gives it: the JSON and text with the averages and notes, the report, and the first table.
Studied = tuple[tuple[tuple[str, str], Named, list[Note]], tuple[str, str, str], Named | None]


class Result(Mapping[str, Any]):
    """What a command gives with `--json`, by key or as attributes. It prints as that command's text."""

    def __init__(self, fields: str, text: str) -> None:
        self._fields: dict[str, Any] = json.loads(fields)
        self._text = text

    def __getitem__(self, key: str) -> Any:
        return self._fields[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._fields:
            raise AttributeError(f"this result has no '{name}'")
        return self._fields[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def __repr__(self) -> str:
        return self._text


class UnitsResult(Result):
    """A result about a whole table, with a row for each of its units.

    Attributes
    ----------
    units : table
        What the command writes with `--out`.
    """

    def __init__(self, fields: str, text: str, units: Any) -> None:
        super().__init__(fields, text)
        self.units = units


class Report(Result):
    """A result with a page of charts, which a notebook shows.

    Attributes
    ----------
    html : str
        The page, complete in itself.
    """

    def __init__(self, fields: str, text: str, page: str) -> None:
        super().__init__(fields, text)
        self.html = page

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to a file, whole or not at all."""
        _native.write_file(path, self.html.encode())

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        return (
            f'<iframe sandbox title="elsewise report" srcdoc="{html.escape(self.html)}" '
            'style="width: 100%; height: 50rem; border: 0; resize: vertical"></iframe>'
        )


class Study(Result):
    """What `estimate` finds: `averages`, `others`, `checks`, and the `estimand` with its `assumptions`.

    Treatments also have `arms`, `interactions` and, for censored times, `survival`.
    """

    def __init__(self, studied: Studied, backend: Any) -> None:
        (document, self._columns, _), self._report, self._table_one = studied
        super().__init__(*document)
        self._backend = backend or nw.Implementation.PANDAS

    def to_frame(self) -> Table:
        """A row for each average, in a frame of the kind that the table was, or else of pandas.

        The columns are `outcome`, `term`, `group`, `estimate`, `std_error`, `ci_low`, `ci_high`, `p_value`
        and `withheld`. Where they apply, `by`, `p_adjusted`, `verdict`, the arms' sizes and means, and the
        lift follow.
        """
        return Origin(self._backend).table(dict(self._columns))

    def describe(self) -> Table:
        """The first table of a paper: each arm's size, and its means and shares of the evidence."""
        if self._table_one is None:
            raise ValueError(
                "this study has no arms of its own to describe: its action is no set of treatments"
            )
        return Origin(self._backend).table(dict(self._table_one))

    def report(self) -> Report:
        """The page that `elsewise analyze` writes of such a study."""
        return Report(*self._report)
