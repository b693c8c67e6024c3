"""The scorecard of a Dask DataFrame. A sample is gathered, and then each partition sends back only sums."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
from dask.base import compute
from dask.delayed import delayed
from numpy.typing import NDArray

from elsewise import _estimate, _native, _notes
from elsewise._estimate import Call
from elsewise._frames import Frame
from elsewise._options import Names, listed
from elsewise._results import Study

_MERGED_AT_ONCE = 8
_delayed: Callable[..., Any] = delayed
_compute: Callable[..., Any] = compute


def merged(parts: list[Any], merge: Callable[[list[Any]], Any]) -> Any:
    """Computes some delayed parts, and merges them in their order where they are."""
    while len(parts) > 1:
        starts = range(0, len(parts), _MERGED_AT_ONCE)
        parts = [_delayed(merge)(parts[start : start + _MERGED_AT_ONCE]) for start in starts]
    return parts[0].compute()


@dataclass
class _Plan:
    """All that a scorecard follows from. Each worker learns the same one from it, once."""

    sample: pd.DataFrame
    rows: int
    outcome: Names
    action: Names
    options: dict[str, Any]

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def call(self) -> Call:
        return Call.read(Frame.of(self.sample), self.outcome, self.action, self.options)

    @cached_property
    def scorecard(self) -> _native.Scorecard:
        call = self.call
        table, roles = call.training.table, call.training.roles
        scorecard = _native.Scorecard.plan(table, self.rows, roles, call.settings, call.request, call.threads)
        if scorecard is None:
            raise ValueError(
                "this study needs all rows at once: only treatments in an experiment, or with several "
                "outcomes, are summed in partitions. Call `compute()` first, or use `fit_abduct`"
            )
        return scorecard

    def sums(self, part: pd.DataFrame, rows_before: int, survey: bytes | None) -> bytes:
        reader = _native.Reader(self.call.spelling)
        table, _ = reader.study(Frame.of(part), self.scorecard.reading(), [])
        return self.scorecard.of_part(table, rows_before, survey)


def _taken(part: pd.DataFrame, rows: NDArray[np.int64]) -> pd.DataFrame:
    return part.iloc[rows]


def estimate(frame: Any, outcome: Names, action: Names, options: dict[str, Any]) -> Study:
    weight = options.get("weight", options.get("sample_weight"))
    if not all(isinstance(name, str) for name in listed(weight)):
        raise TypeError("the weights of a Dask DataFrame are one of its columns: give that column's name")
    parts = frame.to_delayed()
    sizes = _compute(*(_delayed(len)(part) for part in parts))
    *starts, rows = accumulate(sizes, initial=0)
    sampled = np.array(_native.sampled_rows(rows), dtype=np.int64)
    of_parts = np.split(sampled, np.searchsorted(sampled, starts[1:]))
    taken = zip(parts, of_parts, starts, strict=True)
    sample = pd.concat(_compute(*(_delayed(_taken)(part, own - start) for part, own, start in taken)))
    if len(sample) == rows:
        return _estimate.estimate(sample, outcome=outcome, action=action, **options)

    plan = _Plan(sample, rows, outcome, action, options)
    scorecard = plan.scorecard
    # As one task, it travels to each worker once.
    shared = _delayed(plan, traverse=False)
    filled = [(part, start) for part, start, size in zip(parts, starts, sizes, strict=True) if size]

    def summed(survey: bytes | None) -> bytes:
        told = _delayed(survey, traverse=False) if survey else None
        of_each = [_delayed(_Plan.sums)(shared, part, start, told) for part, start in filled]
        sums: bytes = merged(of_each, _merged)
        return sums

    survey = scorecard.survey(summed(None)) if scorecard.needs_a_survey() else None
    studied = scorecard.finish(summed(survey), survey)
    _notes.tell(plan.call.training.notes + studied[0][2])
    return Study(studied, None)


def _merged(parts: list[bytes]) -> bytes:
    return _native.merge_part_sums(parts)
