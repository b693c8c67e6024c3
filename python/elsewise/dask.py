"""A study of a Dask DataFrame, whose partitions are scored where they are.

>>> from elsewise.dask import fit_abduct
>>> units = fit_abduct(UnitRegressor("mailed", cluster="town"), frame, "spent")
>>> units.average_effect({"mailed": 0}, {"mailed": 1})
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Unpack

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from dask.delayed import delayed
from sklearn.utils.validation import check_is_fitted

from elsewise import _native, _notes, _options
from elsewise._averages import Average, Curve
from elsewise._diagnostics import Balance
from elsewise._frames import Origin
from elsewise._notes import Note
from elsewise._options import Name
from elsewise._partitions import merged
from elsewise._questions import Costs, Grid
from elsewise._request import Confidence, request
from elsewise._targeting import Earnings

if TYPE_CHECKING:
    from elsewise._model import UnitModel

__all__ = ["PartitionedUnits", "fit_abduct"]

_MOST_NOTES = 20
_FEWEST_CLUSTERS = 10
# Sums, and what reading the rows had to tell.
_Part = tuple[bytes, list[Note]]
_delayed: Callable[..., Any] = delayed


class PartitionedUnits:
    """What `model.abduct` would give for a whole Dask DataFrame, which must hold the outcome.

    Each question reads the frame anew. Between treatments, a partition sends back only sums, and about 100
    bytes for each of its clusters or ids. Doses and fixed effects need a regression on all rows, so each
    row's scores and evidence are then gathered in one process.

    Attributes
    ----------
    model : UnitRegressor or UnitClassifier
        The fitted model.
    frame : Dask DataFrame
        The table.
    """

    def __init__(self, model: "UnitModel", frame: Any) -> None:
        check_is_fitted(model)
        if not hasattr(frame, "to_delayed"):
            raise TypeError(f"this needs a Dask DataFrame: for a {type(frame).__name__}, use `model.abduct`")
        self.model, self.frame = model, frame

    def average_effect(
        self,
        from_: Grid,
        to: Grid,
        *,
        among: str = "all",
        ratio: bool = False,
        horizon: float | None = None,
        **confidence: Unpack[Confidence],
    ) -> Average:
        """As `Units.average_effect`."""
        document, _ = self._summed(
            "effect", confidence, from_=from_, to=to, among=among, ratio=ratio, horizon=horizon
        )
        return Average(*document)

    def dose_response(
        self,
        questions: Grid,
        *,
        among: str = "all",
        horizon: float | None = None,
        **confidence: Unpack[Confidence],
    ) -> Any:
        """As `Units.dose_response`, in a pandas frame."""
        _, columns = self._summed("curve", confidence, set=questions, among=among, horizon=horizon)
        return Origin(nw.Implementation.PANDAS).table(dict(columns))

    def curve(
        self,
        questions: Grid,
        *,
        among: str = "all",
        horizon: float | None = None,
        **confidence: Unpack[Confidence],
    ) -> Curve:
        """As `Units.curve`."""
        (fields, _), _ = self._summed("curve", confidence, set=questions, among=among, horizon=horizon)
        return Curve(fields, among)

    def balance(
        self,
        from_: Grid,
        to: Grid,
        *,
        among: str = "all",
        horizon: float | None = None,
        **confidence: Unpack[Confidence],
    ) -> Balance:
        """As `Units.balance`, without its row for each unit."""
        document, _ = self._summed("balance", confidence, from_=from_, to=to, among=among, horizon=horizon)
        return Balance(*document)

    def policy_value(
        self,
        questions: Grid,
        *,
        control: object = None,
        horizon: float | None = None,
        minimize: bool = False,
        revenue: Name | None = None,
        unit_cost: float | None = None,
        cost: Costs | None = None,
        by_quantile: float | None = None,
        chance_above: float | None = None,
        allow_unsupported: bool = False,
        **confidence: Unpack[Confidence],
    ) -> Earnings:
        """What it earns to give each unit its best action, with no budget.

        `value`, `gain_over_baseline` and `gain_over_current` are as in `Units.policy`. Under learned
        propensities, that first regresses the residuals on the evidence again, and this does not.
        """
        document, _ = self._summed(
            "policy",
            confidence,
            set=questions,
            control=control,
            horizon=horizon,
            minimize=minimize,
            revenue=revenue,
            unit_cost=unit_cost,
            cost=cost,
            by_quantile=by_quantile,
            chance_above=chance_above,
            allow_unsupported=allow_unsupported,
        )
        return Earnings(*document)

    def whatif(self, questions: Grid, **coupling: Any) -> Any:
        """A lazy Dask DataFrame of `Units.whatif`, under a coupling as in `abduct`.

        With no id, the partitions are counted at once, so that `row` runs on through them.
        """
        if coupling.get("all_records"):
            raise ValueError("`all_records` needs each unit's rows together, which partitions do not promise")
        meta = _whatif(self.frame._meta, self.model, questions, coupling, None)
        # Units with no id are known by their row in the whole frame.
        is_named = self.model.summary().roles["id"] in [*self.frame.columns, self.frame.index.name or ""]
        sizes = None if is_named else self.frame.map_partitions(len).compute().tolist()
        return self.frame.map_partitions(_whatif, self.model, questions, coupling, sizes, meta=meta)

    def _columns(self) -> list[str]:
        return [str(name) for name in self.frame.columns]

    def _summed(self, command: str, confidence: Confidence, /, **options: Any) -> tuple[tuple[str, str], Any]:
        if unknown := confidence.keys() - Confidence.__annotations__.keys():
            raise TypeError(f"a table in parts takes no option '{min(unknown)}'")
        asked = request(command, self._columns(), 0, **options, **confidence)
        question = _native.OverParts(self.model._unit_model, command, asked)
        # As one task, they travel to each worker once.
        shared = _delayed((self.model, question), traverse=False)
        sums: bytes | None = None
        for _ in range(question.passes()):
            parts = [_delayed(_sums)(part, shared, sums) for part in self.frame.to_delayed()]
            sums, of_reading = merged(parts, _merged)
        document, columns, notes = question.finish(sums or b"")
        _notes.tell(of_reading + notes)
        return document, columns


def fit_abduct(model: "UnitModel", frame: Any, y: str, *, rows: int = 500_000) -> PartitionedUnits:
    """Fit `model` to a random sample of a Dask DataFrame, and give the units of all of it.

    Parameters
    ----------
    model : UnitRegressor or UnitClassifier
        It is fitted in place, in this process. Its `random_state` draws the sample.
    frame : Dask DataFrame
        The evidence, the actions and the outcome.
    y : str
        The name of the outcome's column.
    rows : int
        About how many rows to fit to. A cluster, or else an id, is wholly in the sample or out of it.
    """
    if rows < 1:
        raise ValueError(f"`rows` must be at least 1, not {rows}")
    if model.within is not None:
        raise ValueError("a sample would leave levels of `within` unknown: fit to all rows of some columns")
    unit, seed = model.id if model.cluster is None else model.cluster, _options.seed(model.random_state)
    if unit is not None and unit not in [*frame.columns, frame.index.name]:
        raise ValueError(
            f"the sample is drawn by {unit!r}, which must be the name of a column or of the index"
        )
    share, parts = rows / max(len(frame), 1), enumerate(frame.to_delayed())
    samples = [_delayed(_sample)(part, unit, share, (seed, at)) for at, part in parts]
    sample = _delayed(pd.concat)(samples).compute()
    if share < 1 and model.cluster is not None and sample[unit].nunique() < _FEWEST_CLUSTERS:
        raise ValueError(f"about {rows} rows hold under {_FEWEST_CLUSTERS} whole clusters: raise `rows`")
    return PartitionedUnits(model.fit(sample, y), frame)


def _sample(part: pd.DataFrame, unit: Any, share: float, seeds: tuple[int, int]) -> pd.DataFrame:
    """A row outside the sample must be new to the model, and would not be if its unit were partly inside."""
    lots = np.random.default_rng(seeds).random(len(part))
    if unit is not None:
        names = part[unit] if unit in part else part.index.to_series()
        # A part with a blank holds whole numbers as floats.
        texts = names.astype(str).str.removesuffix(".0")
        hashes = pd.util.hash_pandas_object(texts, index=False, hash_key=f"{seeds[0]:016x}")
        lots = np.where(names.isna(), lots, hashes / 2.0**64)
    return part[lots < share]


def _sums(part: pd.DataFrame, shared: tuple["UnitModel", _native.OverParts], earlier: bytes | None) -> _Part:
    model, question = shared
    with _notes.held() as notes:
        units = model.abduct(part)._native
    # The sums carry the remarks, whose counts add up.
    remarks = units.remarks()
    return question.of_part(units, earlier), [note for note in notes if note not in remarks]


def _merged(parts: list[_Part]) -> _Part:
    notes = dict.fromkeys(note for _, told in parts for note in told)
    return _native.merge_sums([sums for sums, _ in parts]), list(notes)[:_MOST_NOTES]


def _whatif(
    part: pd.DataFrame,
    model: "UnitModel",
    questions: Grid,
    coupling: dict[str, Any],
    sizes: list[int] | None,
    partition_info: dict[str, Any] | None = None,
) -> Any:
    answers = model.abduct(part, **coupling).whatif(questions)
    if sizes is not None and partition_info is not None:
        answers["row"] += sum(sizes[: partition_info["number"]])
    return answers
