"""Tries the bent mean network where it was not designed: on worlds of other shapes, and on real tables.

    python benchmarks/mean_network.py target/release/elsewise FOLDER [PART ...]

The parts are worlds and tables. FOLDER holds the UCI tables that docs/experiments/accuracy.md lists.
Needs numpy and pandas.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from program import Program
from stored import keep

Array = NDArray[np.float64]
Mean = Callable[[Array, Array], Array]
STATES, ACTIONS, VIEW_NOISE, RECORD_NOISE = 12, 4, 0.4, 0.15
TRAIN, TEST, QUERIES, DRAWS, PARTICLES = 20_000, 1000, 4, 64, 2000
ACTION_NAMES = [f"a{at}" for at in range(ACTIONS)]
CHOICES = {"a plain fit": "", "--bends 0": "--bends 0", "--bends 2": "--bends 2"}
# The first columns of each table are taken as its actions.
TABLES = {"concrete": 4, "energy": 3, "kin8nm": 4, "power": 2, "wine_red": 3}


def one_network(random: np.random.Generator) -> Mean:
    """Two tanh layers on the state and the action together, so no short sum of products."""
    of_state, of_action = (
        random.normal(size=(size, 32)) * gain for size, gain in [(STATES, 0.3), (ACTIONS, 1)]
    )
    second, last = random.normal(size=(32, 32)) * 0.3, random.normal(size=32) * 0.4
    return lambda state, action: np.tanh(np.tanh(state @ of_state + action @ of_action) @ second) @ last


def oblique_bumps(random: np.random.Generator) -> Mean:
    """24 folds and cubics along oblique directions, times Gaussian bumps of the action."""
    directions = random.normal(size=(STATES, 24)) / np.sqrt(STATES)
    centres, is_fold = random.uniform(-1, 1, (24, ACTIONS)), np.arange(24) % 2 == 0

    def mean(state: Array, action: Array) -> Array:
        along = state @ directions
        bumps = np.exp(-((action[..., None, :] - centres) ** 2).sum(-1))
        return np.asarray(
            (np.where(is_fold, 2 * np.abs(along - 0.5), along + 0.1 * along**3) * bumps).sum(-1)
        )

    return mean


def loading(state: Array, action: Array) -> Array:
    return 0.75 + 0.25 * np.tanh(0.5 * state[..., 0] + action[..., 0])


def crps(draws: Array, answers: Array) -> float:
    """The fair estimator, over the last axis."""
    weights = (2 * np.arange(1, DRAWS + 1) - DRAWS - 1) / (DRAWS * (DRAWS - 1))
    return float((np.abs(draws - answers[..., None]).mean(-1) - np.sort(draws) @ weights).mean())


def oracle(mean: Mean, record: "pd.Series[float]", queries: Array, random: np.random.Generator) -> Array:
    """Weighted draws of the state, with the shared state integrated exactly."""
    shrinkage, action = 1 / (1 + VIEW_NOISE**2), record[ACTION_NAMES].to_numpy()
    states = shrinkage * record.filter(like="w").to_numpy()
    states = states + VIEW_NOISE * np.sqrt(shrinkage) * random.normal(size=(PARTICLES, STATES))
    residuals, loadings = record["y"] - mean(states, action), loading(states, action)
    variances = loadings**2 + RECORD_NOISE**2
    weights = np.exp(-0.5 * residuals**2 / variances) / np.sqrt(variances)
    kept = random.choice(PARTICLES, DRAWS, p=weights / weights.sum())
    shared = (loadings * residuals / variances)[kept]
    shared += RECORD_NOISE / np.sqrt(variances[kept]) * random.normal(size=DRAWS)
    asked = states[kept], queries[:, None]
    return mean(*asked) + loading(*asked) * shared


def worlds(program: Program, _: Path) -> None:
    for shape in [one_network, oblique_bumps]:
        random, units = np.random.default_rng(1), TRAIN + TEST
        mean, states, shared = shape(random), random.normal(size=(units, STATES)), random.normal(size=units)
        actions = random.uniform(-1, 1, (units, 1 + QUERIES, ACTIONS))
        outcomes = mean(states[:, None], actions) + loading(states[:, None], actions) * shared[:, None]
        table = pd.DataFrame(states + VIEW_NOISE * random.normal(size=states.shape)).add_prefix("w")
        table[ACTION_NAMES] = actions[:, 0]
        table = table.assign(id=range(units), y=outcomes[:, 0] + RECORD_NOISE * random.normal(size=units))
        test, asked, answers = table[TRAIN:], actions[TRAIN:, 1:], outcomes[TRAIN:, 1:]
        queries = pd.DataFrame(asked.reshape(-1, ACTIONS), columns=ACTION_NAMES)
        queries["id"] = test.id.repeat(QUERIES).to_numpy()
        best = crps(np.stack([oracle(mean, test.iloc[at], asked[at], random) for at in range(TEST)]), answers)

        fit = f"fit train --outcome y --id id --action {','.join(ACTION_NAMES)} --model unit --skip-overlap"
        found = {}
        for name, flags in CHOICES.items():
            program.run(
                f"{fit} --loading 0.5,1 --obs-noise {RECORD_NOISE} {flags} --out model", train=table[:TRAIN]
            )
            ask = "whatif model test --queries queries --noise-free"
            draws = program.frame(f"{ask} --draws {DRAWS}", test=test, queries=queries)["y"].to_numpy()
            ends = program.frame(f"{ask} --quantiles 0.05,0.95")
            covered = ((ends["q0.05"] <= answers.ravel()) & (answers.ravel() <= ends["q0.95"])).mean()
            ratio = crps(draws.reshape(TEST, QUERIES, DRAWS), answers) / best
            found[name] = {"ratio": ratio, "covers": covered}
        keep("accuracy/other-worlds", shape.__name__, found)


def tables(program: Program, folder: Path) -> None:
    """The held-out likelihood of `unit` with and without bends."""
    for name, count in TABLES.items():
        table = pd.read_csv(folder / f"uci_{name}.csv").sample(frac=1, random_state=1)
        table.columns = [*(f"x{at}" for at in range(table.shape[1] - 1)), "y"]
        train, test = table[len(table) // 5 :], table[: len(table) // 5]
        fit = f"fit train --outcome y --action {','.join(table.columns[:count])} --skip-overlap --out model"
        scores = {}
        for choice, flags in CHOICES.items():
            program.run(f"{fit} --model unit --outcome-type continuous --bounds none {flags}", train=train)
            scores[choice] = program.json("evaluate model test", test=test)["nll"]
        keep("accuracy/bends", name, scores)


if __name__ == "__main__":
    parts = {part.__name__: part for part in [worlds, tables]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](Program(arguments.program), arguments.folder)
