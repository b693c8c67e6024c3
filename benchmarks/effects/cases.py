"""The sets of cases. Each has one case of each of eight kinds, in the same order."""

from typing import NamedTuple

from held_back import HELD_BACK
from tables import Case
from tuning import FIRST, SECOND


class CaseSet(NamedTuple):
    cases: list[Case]
    seeds: range


SETS = {
    "tuning-1": CaseSet(FIRST, range(2)),
    "tuning-2": CaseSet(SECOND, range(2)),
    "held-back": CaseSet(HELD_BACK, range(4)),
}
