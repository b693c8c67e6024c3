"""The two models that are timed, written once for both peers, and the data that everyone trains on."""

import json
import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
Tensor = Any

BATCH = 256
BETAS = (0.9, 0.99)
TEST_SAMPLES = 128


@dataclass(frozen=True)
class Task:
    """`bilinear` if there is one sample a row, and otherwise `nonlinear`."""

    evidence: int
    actions: int
    width: int
    latent: int
    samples: int
    rows: int
    epochs: int
    rate: float

    def settings(self) -> dict[str, object]:
        """The same model in elsewise."""
        sampled = {
            "model": "nonlinear",
            "event": "gaussian",
            "samples": self.samples,
            "particles": TEST_SAMPLES,
        }
        return (sampled if self.samples > 1 else {"model": "bilinear"}) | {
            "width": self.width,
            "latent_dim": self.latent,
            "epochs": self.epochs,
            "learning_rate": self.rate,
            "penalty": 0.0,
            "skip_overlap": True,
        }

    def layers(self) -> dict[str, tuple[int, int, float]]:
        """Inputs, outputs and the gain at the start."""
        width = self.width
        encoder = {"first": (self.evidence, width, 1.0), "second": (width, width, 1.0)}
        decoder = {
            "state": (self.latent, width, 0.7),
            "action": (self.actions, width, 0.7),
            "hidden": (width, width, 1.0),
            "output": (width, 2, 0.1),
        }
        return encoder | {"heads": (width, 2 * self.latent, 0.5)} | (decoder if self.samples > 1 else {})

    def flops_a_row(self) -> int:
        """In matrix products alone. A layer that reads the data passes no gradient back."""
        return sum(
            2
            * inputs
            * outputs
            * (2 if name in ("first", "action") else 3)
            * (self.samples if name in ("state", "hidden", "output") else 1)
            for name, (inputs, outputs, _) in self.layers().items()
        )

    def initial_parameters(self) -> dict[str, Array]:
        rng, values = np.random.default_rng(1), {}
        for name, (inputs, outputs, gain) in self.layers().items():
            values[name] = rng.normal(0, gain / math.sqrt(inputs), (inputs, outputs))
            values[f"{name} bias"] = rng.normal(0, 0.1, outputs)
        if self.samples == 1:
            values |= {"alpha": np.zeros(1), "beta": np.zeros(self.actions), "rho": np.zeros(1)}
            values |= {
                "a": rng.normal(0, 0.25, self.latent),
                "B": rng.normal(0, 0.15, (self.actions, self.latent)),
            }
        return {name: value.astype(np.float32) for name, value in values.items()}

    def rates(self) -> Array:
        """For each epoch and step. As in elsewise, the rate winds down over the last third."""
        steps = self.epochs * self.rows // BATCH
        rates = self.rate * np.minimum(1, 3 * (steps - np.arange(steps)) / steps)
        return rates.astype(np.float32).reshape(self.epochs, -1)


TASKS = {
    "small": Task(evidence=8, actions=1, width=64, latent=4, samples=1, rows=65_536, epochs=12, rate=5e-3),
    "sampled": Task(
        evidence=256, actions=8, width=128, latent=64, samples=16, rows=8_192, epochs=6, rate=2e-3
    ),
}


@dataclass(frozen=True)
class Operations:
    """What the models need of a framework."""

    linear: Callable[[Tensor, Tensor, Tensor], Tensor]
    gelu: Callable[[Tensor], Tensor]
    softplus: Callable[[Tensor], Tensor]
    log: Callable[[Tensor], Tensor]
    logsumexp: Callable[[Tensor, int], Tensor]
    concat: Callable[[list[Tensor], int], Tensor]


def loss(op: Operations, task: Task, parameters: dict[str, Tensor], rows: Tensor, noise: Tensor) -> Tensor:
    """The mean negative log-likelihood. `noise` has half the samples; the others mirror them."""

    def layer(name: str, inputs: Tensor) -> Tensor:
        return op.linear(inputs, parameters[name], parameters[f"{name} bias"])

    evidence, x, y = rows[:, : task.evidence], rows[:, task.evidence : -1], rows[:, -1]
    heads = layer("heads", op.gelu(layer("second", op.gelu(layer("first", evidence)))))
    centre, spread = heads[:, : task.latent], op.softplus(heads[:, task.latent :]) + 1e-3
    if task.samples == 1:
        weights = op.linear(x, parameters["B"], parameters["a"])
        location = parameters["alpha"] + x @ parameters["beta"] + (weights * centre).sum(1)
        scale = (abs(weights) * spread).sum(1) + op.softplus(parameters["rho"]) + 1e-4
        return op.log(math.pi * scale * (1 + ((y - location) / scale) ** 2)).mean()

    # As in elsewise, the action's share of the decoder's first layer is computed once a row.
    states = centre[:, None] + spread[:, None] * op.concat([noise, -noise], 1)
    first = op.gelu(layer("state", states) + layer("action", x)[:, None])
    output = layer("output", op.gelu(layer("hidden", first)))
    scale = op.softplus(output[..., 1]) + 1e-4
    logs = -0.5 * ((y[:, None] - output[..., 0]) / scale) ** 2 - op.log(scale)
    return math.log(math.sqrt(2 * math.pi) * states.shape[1]) - op.logsumexp(logs, 1).mean()


def write_data(task: Task, folder: Path, record: Callable[[Array], Array] = lambda y: y) -> None:
    """Units with eight traits, seen through the evidence. All columns have a variance of about one."""
    rng = np.random.default_rng(0)
    view = rng.normal(0, 1 / math.sqrt(8), (8, task.evidence))
    for part, count in {"training": task.rows, "validation": task.rows // 32, "test": 4096}.items():
        traits, x = rng.normal(size=(count, 8)), rng.normal(size=(count, task.actions))
        evidence = traits if task.evidence == 8 else traits @ view
        y = (
            0.8 * np.sin(traits[:, 0])
            + x[:, 0] * (0.4 + 0.6 * np.tanh(traits[:, 1]))
            + rng.normal(0, 0.6, count)
        )
        np.column_stack([evidence, x, record(y)]).astype("<f4").tofile(folder / f"{part}.f32")


@dataclass(frozen=True)
class Job:
    """What a peer is given. Like elsewise, it reads its training noise from a table drawn once."""

    task: Task
    training: Array
    test: Array
    noise: Array
    test_noise: Array

    @staticmethod
    def from_arguments() -> "Job":
        task, rng = TASKS[sys.argv[1]], np.random.default_rng(2)
        training, test = (
            np.fromfile(Path(sys.argv[2], f"{part}.f32"), "<f4").reshape(-1, task.evidence + task.actions + 1)
            for part in ("training", "test")
        )
        noise = rng.standard_normal((4 * BATCH, task.samples // 2, task.latent), np.float32)
        test_noise = rng.standard_normal((1, TEST_SAMPLES // 2, task.latent), np.float32)
        return Job(task, training, test, noise, test_noise)

    def run(self, epoch: Callable[[Any, Any, Array], None], loss_of: Callable[[Array], float]) -> None:
        """Prints the result. `epoch` gets each step's rows, its place in the noise, and its rate."""
        rng, ends = np.random.default_rng(3), []
        for rates in self.task.rates():
            epoch(
                rng.permutation(self.task.rows).reshape(-1, BATCH),
                rng.integers(0, 3 * BATCH, len(rates)),
                rates,
            )
            ends.append(time.process_time())
        result = {
            "rows_per_second": (len(ends) - 1) * self.task.rows / (ends[-1] - ends[0]),
            "parameters": sum(value.size for value in self.task.initial_parameters().values()),
            "loss": float(np.mean([loss_of(rows) for rows in np.split(self.test, len(self.test) // BATCH)])),
        }
        print(json.dumps(result))
