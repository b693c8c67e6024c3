"""How often the average effect's 95% interval is printed, and how often a printed one covers.

    python benchmarks/coverage/run.py target/release/elsewise [--tables 50] [--keep FOLDER] [DESIGN ...]

It asks `fit` and then `effect`, or `estimate` with --one-step.
The width is the median interval's, over that of ±1.96 root mean squared errors. The figures of a run
of all designs go to results/coverage. Needs pandas and SciPy.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from designs import DESIGNS, Design

# The exit status of a table that is refused.
REFUSED = 2
RESULTS = Path(__file__).resolve().parents[2] / "results" / "coverage"


def call(program: Path, words: str, folder: Path) -> str | None:
    command = [str(program), *words.split(), "--threads", "1"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode == REFUSED:
        print(done.stderr.splitlines()[-1], file=sys.stderr)
        return None
    if done.returncode:
        sys.exit(f"{words}: {done.stderr}")
    return done.stdout


def errors(program: Path, design: Design, seed: int, folder: Path, is_one_step: bool) -> list[float]:
    """The estimate and the ends of its interval, each less the truth. A kept model is not fitted again."""
    study = design(np.random.default_rng([zlib.crc32(design.__name__.encode()), seed]))
    name = f"{design.__name__}-{seed}"
    study.table.to_csv(folder / f"{name}.csv", index=False)
    roles = f"{name}.csv --outcome y --action a {study.design}"
    if not is_one_step and not (folder / f"{name}.model").exists():
        call(program, f"fit {roles} --out {name}.model", folder)
    asking = f"estimate {roles}" if is_one_step else f"effect {name}.model {name}.csv"
    answer = call(program, f"{asking} {study.question} --json", folder)
    average = json.loads(answer)["averages"][0] if answer else None
    if average is None or average["interval"] is None:
        return [np.nan] * 3
    return [value - study.truth for value in (average["estimate"], *average["interval"])]


def measure(program: Path, design: Design, seeds: range, folder: Path, is_one_step: bool) -> dict[str, float]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [pool.submit(errors, program, design, seed, folder, is_one_step) for seed in seeds]
    found = np.array([job.result() for job in jobs])
    error, low, high = found[~np.isnan(found[:, 1])].T
    counts = {"tables": len(seeds), "printed": len(error), "cover": int(np.sum((low <= 0) & (high >= 0)))}
    if not len(error):
        return {**counts}
    typical = float(np.sqrt(np.mean(error**2)))
    width = float(np.median(high - low) / (2 * 1.96 * typical))
    return {**counts, "error": typical, "bias": float(error.mean()), "width": width}


def report(program: Path, designs: list[Design], seeds: range, folder: Path, is_one_step: bool) -> None:
    found = {}
    for design in designs:
        figures = found[design.__name__] = measure(program, design, seeds, folder, is_one_step)
        print(
            f"{design.__name__:24}", *(f"{name} {value:.3g}" for name, value in figures.items()), flush=True
        )
    cover, printed = (sum(figures[name] for figures in found.values()) for name in ["cover", "printed"])
    print(f"{cover} of {printed} printed intervals cover")
    if designs == DESIGNS:
        RESULTS.mkdir(exist_ok=True)
        (RESULTS / ("estimate.json" if is_one_step else "fit.json")).write_text(
            json.dumps(found, indent=1) + "\n"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("names", nargs="*", default=[], metavar="DESIGN")
    parser.add_argument("--tables", type=int, default=50)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="keeps the models there, so that a run can be resumed")
    parser.add_argument("--one-step", action="store_true")
    options = parser.parse_intermixed_args()
    known = {design.__name__: design for design in DESIGNS}
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"no design {', '.join(unknown)}; choose from {', '.join(known)}")
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        seeds = range(options.first_seed, options.first_seed + options.tables)
        designs = [known[name] for name in options.names or known]
        report(options.program.resolve(), designs, seeds, folder, options.one_step)


if __name__ == "__main__":
    main()
