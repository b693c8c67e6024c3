"""What cases are made of: tables with a simulated action and outcome, in which every effect is known.

A case maps a seed to its `Tables`. `train` has the evidence, the action `a` and the outcome `y`.
`test` has other units' evidence and two actions, `a0` and `a1`. `truth` is E[Y(a1) - Y(a0) | evidence].
Every confounder is in the evidence, and every unit could have had either of the actions asked about.

Real covariates come from examples/nhefs.csv, scikit-learn and the `causaldata` package. The actions and
outcomes laid over them are invented, and say nothing about the studies.
"""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit, softmax

TEST_ROWS = 1000

Column = np.ndarray | pd.Series


class Tables(NamedTuple):
    train: pd.DataFrame
    test: pd.DataFrame
    truth: np.ndarray
    training_truth: np.ndarray


Case = Callable[[int], Tables]


def rmse(effects: np.ndarray, truth: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(effects - truth))))


def study(name: str) -> pd.DataFrame:
    """The complete rows of a table in `causaldata`."""
    table = import_module(f"causaldata.{name}").load_pandas().data.dropna()
    return table.astype(dict.fromkeys(table.select_dtypes("number"), float)).round(4)


def sample(rng: Generator, table: pd.DataFrame, train_rows: int) -> pd.DataFrame:
    """Distinct rows in random order: those to train on, then as many as there are to test on."""
    return table.iloc[rng.permutation(len(table))[: train_rows + TEST_ROWS]].reset_index(drop=True)


def z(column: Column) -> np.ndarray:
    values = np.asarray(column, float)
    return (values - values.mean()) / values.std()


def chance(log_odds: Column, floor: float = 0.04) -> np.ndarray:
    """A probability that keeps `floor` away from 0 and 1."""
    return floor + (1 - 2 * floor) * expit(np.asarray(log_odds))


def choose(rng: Generator, *scores: Column) -> np.ndarray:
    """An arm for each unit: one in five at random, the others by the softmax of the arms' scores."""
    shares = 0.8 * softmax(np.column_stack(scores), axis=1) + 0.2 / len(scores)
    return rng.multinomial(1, shares).argmax(axis=1)


def skewed(rng: Generator, rows: int) -> np.ndarray:
    """Noise with mean 0, variance 1 and a long right tail."""
    return (rng.gamma(1.5, size=rows) - 1.5) / np.sqrt(1.5)


def overdispersed(rng: Generator, mean: Column, shape: float) -> np.ndarray:
    return rng.negative_binomial(shape, shape / (shape + np.asarray(mean)))


def divide(
    x: pd.DataFrame,
    train_rows: int,
    a: Column,
    y: Column,
    effect: Column | float,
    asked: tuple[Column | int | str, Column | int] = (0, 1),
) -> Tables:
    train = x.assign(a=a, y=y.round(4)).iloc[:train_rows]
    test = x.assign(a0=asked[0], a1=asked[1]).iloc[train_rows:].reset_index(drop=True)
    effects = np.broadcast_to(np.asarray(effect, float), len(x))
    return Tables(train, test, effects[train_rows:], effects[:train_rows])
