"""Times elsewise, JAX and PyTorch in turn on one core. docs/experiments/speed.md gives the method."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
from tasks import TASKS, Task, write_data

sys.path.append(str(Path(__file__).parents[1]))
from stored import keep

HERE = Path(__file__).resolve().parent
PROGRAM = HERE.parents[1] / "target" / "release" / "elsewise-speed"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# In nats a row. The starts, the order of the rows and the samples all differ.
LOSS_TOLERANCE = 0.03

Figures = dict[str, float]


def run(command: list[str], job: object = None) -> Figures:
    text = subprocess.check_output(command, input=json.dumps(job), text=True, env=os.environ | ONE_THREAD)
    return dict(json.loads(text))


def run_elsewise(job: str, task: Task, folder: str, settings: dict[str, object]) -> Figures:
    sizes = {"evidence": task.evidence, "actions": task.actions}
    return run([str(PROGRAM)], {"job": job, "folder": folder, "settings": settings} | sizes)


def compare_training(name: str, peers: dict[str, str], rounds: int, folder: str) -> bool:
    """Whether all have the same number of parameters and reach the same loss."""
    task, peaks = TASKS[name], []
    write_data(task, Path(folder))
    results: dict[str, list[Figures]] = {engine: [] for engine in ["elsewise", *peers]}
    for _ in range(rounds):
        peaks.append(run([str(PROGRAM)], {"job": "peak"})["flops"])
        results["elsewise"].append(run_elsewise("training", task, folder, task.settings()))
        for peer, python in peers.items():
            results[peer].append(run([python, str(HERE / f"peer_{peer}.py"), name, folder]))

    own, peak = results["elsewise"][0], max(peaks)
    speeds = {engine: [one["rows_per_second"] for one in runs] for engine, runs in results.items()}
    share = median(speeds["elsewise"]) * task.flops_a_row() / peak
    losses = {engine: runs[0]["loss"] for engine, runs in results.items()}
    found = {
        "parameters": own["parameters"],
        "share of the peak": share,
        "rows a second": speeds,
        "losses": losses,
    }
    keep("speed/training", name, found)
    return all(
        runs[0]["parameters"] == own["parameters"] and abs(runs[0]["loss"] - own["loss"]) <= LOSS_TOLERANCE
        for runs in results.values()
    )


def time_answers(rounds: int, folder: str) -> None:
    task, kinds = replace(TASKS["small"], rows=2048), ("predict", "whatif", "evaluate", "draw")
    print(f"\n{'answers, µs each':24}" + "".join(f"{kind:>10}" for kind in kinds))
    for outcome, record in {"continuous": lambda y: y, "count": lambda y: np.floor(3 * np.exp(y))}.items():
        write_data(task, Path(folder), record)
        for event in ("student-t", "mixture"):
            settings = {"event": event, "penalty": 1.0, "epochs": 20}
            runs = [run_elsewise("answers", task, folder, settings) for _ in range(rounds)]
            times = "".join(f"{median(one[kind] for one in runs):>10.2f}" for kind in kinds)
            print(f"{outcome:12}{event:12}{times}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", nargs="+", choices=[*TASKS, "answers"], default=[*TASKS, "answers"])
    parser.add_argument("--peers", nargs="*", choices=["jax", "torch"], default=["jax", "torch"])
    parser.add_argument("--jax", default=sys.executable, metavar="PYTHON", help="a Python with jax and optax")
    parser.add_argument("--torch", default=sys.executable, metavar="PYTHON", help="a Python with torch")
    parser.add_argument("--rounds", type=int, default=5)
    asked = parser.parse_args()

    if not PROGRAM.exists():
        sys.exit("build the elsewise side first: cargo build --release --package elsewise-speed")
    if sys.platform == "linux":
        # XLA sizes its thread pools by the cores that it may use.
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    peers = {peer: getattr(asked, peer) for peer in asked.peers}
    with tempfile.TemporaryDirectory() as folder:
        agreed = [compare_training(name, peers, asked.rounds, folder) for name in asked.work if name in TASKS]
        if "answers" in asked.work:
            time_answers(asked.rounds, folder)
    if not all(agreed):
        sys.exit("the engines differ in their parameters or their loss, so their speeds cannot be compared")


if __name__ == "__main__":
    main()
