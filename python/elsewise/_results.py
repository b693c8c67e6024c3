"""Results that are documents rather than tables."""

import html
import json
import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import narwhals.stable.v2 as nw

from elsewise import _native, _notes
from elsewise._cells import Named
from elsewise._frames import Origin, Table
from elsewise._notes import Note
from elsewise._plots import studies
from elsewise._show import markup, rows, sheet
from elsewise._show.rows import Fields, Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# As the library gives it: the JSON and text with the averages and notes, the report, and the first table.
Studied = tuple[tuple[tuple[str, str], Named, list[Note]], tuple[str, str, str], Named | None]


class Result(Mapping[str, Any]):
    """What a command gives with `--json`, by key or as attributes. It prints as that command's text."""

    # The narwhals implementation of the caller's table, if it had one.
    _backend: Any = None

    def __init__(self, fields: str, text: str, backend: Any = None) -> None:
        self._fields: dict[str, Any] = json.loads(fields)
        self._text = text
        self._backend = backend

    def to_frame(self) -> Table:
        """Its figures as a tidy table, of the kind that the caller's was, or else of pandas."""
        return rows.frame(self._rows(), self._backend)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw its usual picture on these matplotlib axes, or on new ones, and return them."""
        raise ValueError("this result has no picture to draw: print it, or see its to_frame()")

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
        return sorted({*super().__dir__(), *self._fields})

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return markup.display([], cautions=self._cautions(), text=self._text)

    def _averages(self) -> list[Fields]:
        """The average effects that it holds."""
        return []

    def _rows(self) -> list[Row]:
        return [rows.of_average(average) for average in self._averages()] or [rows.scalars(self)]

    def _cautions(self) -> list[str]:
        """The warnings of its call, which a saved notebook may no longer show."""
        about = self.get("average", self)
        notes = self.get("typed_notes") or self.get("warnings") or about.get("warnings", [])
        return [sentence for sentence, _, category in _notes.typed(notes) if category is not None]

    def _first_line(self) -> str:
        return self._text.partition("\n")[0]

    def _display(self, lead: str) -> str:
        """Its rows under a sentence."""
        return markup.display(
            sheet.of_rows(self._rows()), lead=lead, cautions=self._cautions(), text=self._text
        )


class UnitsResult(Result):
    """A result about a whole table, with a row for each of its units.

    Attributes
    ----------
    units : table
        What the command writes with `--out`.
    """

    def __init__(self, fields: str, text: str, units: Any, backend: Any = None) -> None:
        super().__init__(fields, text, backend)
        self.units = units


class Report(Result):
    """A result with a page of charts, which a notebook shows.

    Attributes
    ----------
    html : str
        The page, complete in itself.
    """

    def __init__(self, fields: str, text: str, page: str, backend: Any = None) -> None:
        super().__init__(fields, text, backend)
        self.html = page

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to a file, whole or not at all."""
        _native.write_file(path, self.html.encode())

    @property
    def charts(self) -> dict[str, str]:
        """Each chart of the page as the text of an SVG file, by that file's name."""
        return dict(_native.charts(self.html))

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        return (
            f'<iframe sandbox title="elsewise report" srcdoc="{html.escape(self.html)}" '
            'style="width: 100%; height: 50rem; border: 0; resize: vertical"></iframe>'
        )


class Findings(Result):
    """The average effects of a whole table, with the pictures of its design."""

    estimand: str
    warnings: list[dict[str, Any]]

    def plot(
        self, ax: "Axes | None" = None, *, kind: studies.Kind | None = None, outcome: str | None = None
    ) -> "Axes":
        """Draw the design's usual picture on these matplotlib axes, or on new ones, and return them.

        Parameters
        ----------
        kind : str
            Another picture: "averages" for any design, "events" or "path" for a panel, and "first_stage" for
            an instrument or a cutoff.
        outcome : str
            The averages of this outcome alone, in its own units. Several are otherwise drawn as lifts.
        """
        return studies.draw(ax, self, self._averages(), kind, outcome)

    def _averages(self) -> list[Fields]:
        if "sweeps" in self:
            return [average for sweep in self["sweeps"] for average in _of_sweep(sweep, self["by"])]
        return [self._in_its_words(average) for average in self["averages"]]

    def _in_its_words(self, average: Fields) -> Fields:
        """Only the study knows how its intervals were made, and what stands for a censored time."""
        known = {"sequential": self["sequential"]}
        if average["outcome"] == self["outcome"]:
            known["quantity"] = self["quantity"]
        return {**average, **known}


def _of_sweep(sweep: Fields, by: str | None) -> Iterator[Fields]:
    """A unit model's report gives the ends of an effect as positions among its points."""
    held = [f"{column}={value}" for column, value in sweep["held"]]
    settings = [[f"{sweep['action']}={point['label']}", *held] for point in sweep["points"]]
    if sweep["action"] is None:
        # One setting is compared with the actions that were taken.
        settings = [["as taken"], held]
    for effect in sweep["effects"]:
        ends = {end: settings[effect[end]] for end in ("from", "to")}
        yield effect | ends
        for group in effect.get("groups", []):
            yield {"by": by} | group | ends


class Analysis(Findings, Report):
    """The `Report` of `elsewise analyze`, whose `finding` is one sentence."""

    finding: str


class Study(Findings):
    """What `estimate` finds: `averages`, `others`, `checks`, and the `estimand` with its `assumptions`.

    Treatments also have `arms`, `interactions` and, for censored times, `survival`.
    """

    design: str
    assumptions: list[str]
    averages: list[dict[str, Any]]
    others: list[dict[str, Any]]
    checks: list[dict[str, Any]]

    def __init__(self, studied: Studied, backend: Any) -> None:
        (document, self._columns, _), self._report, self._table_one = studied
        super().__init__(*document, backend or nw.Implementation.PANDAS)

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

    def report(self) -> Analysis:
        """The page that `elsewise analyze` writes of such a study."""
        return Analysis(*self._report, self._backend)

    def _repr_html_(self) -> str:
        table = sheet.of_averages(self._averages())
        return markup.display(table, lead=self.estimand, cautions=self._cautions(), text=self._text)
