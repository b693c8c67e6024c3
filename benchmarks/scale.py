"""Time and memory of the elsewise program as tables grow, and the cost of refusing what is past a limit.

    python benchmarks/scale.py target/release/elsewise [epochs] [size] [limits] [kills]

Needs Linux and numpy. Times are CPU seconds. The exit status is 1 if a target is missed.
"""

import argparse
import gzip
import json
import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from stored import keep

EVIDENCE = 17  # With the id, the action and the outcome, 20 columns.
ROLES = "--outcome y --action dose --id unit"
GRID = "--set dose=1:32:1"
MB = 1_000_000

Finding = tuple[str, bool]


@dataclass
class Cost:
    status: int
    seconds: float
    megabytes: float
    said: str


def write_table(path: Path, rows: int) -> None:
    generator, block = np.random.default_rng(0), 10_000
    with path.open("w") as file:
        print("unit", *(f"x{i}" for i in range(EVIDENCE)), "dose", "y", sep=",", file=file)
        for start in range(0, rows, block):
            count = min(block, rows - start)
            x, dose = generator.normal(size=(count, EVIDENCE)), generator.uniform(0, 33, count)
            y = x[:, 0] + np.sin(dose / 8) * (1 + x[:, 1]) + generator.normal(size=count)
            cells = np.column_stack([start + np.arange(count), x, dose, y])
            np.savetxt(file, cells, fmt="u%d" + ",%.3f" * (EVIDENCE + 2))


def start(program: Path, call: str, capped: bool = False, threads: int = 1) -> subprocess.Popen[str]:
    def prepare() -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if capped:
            resource.setrlimit(resource.RLIMIT_AS, (1000 * MB, 1000 * MB))
            resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

    words = [str(program), *call.split(), "--threads", str(threads), "--quiet"]
    return subprocess.Popen(
        words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, preexec_fn=prepare
    )


def measure(program: Path, call: str, capped: bool = False, threads: int = 1) -> Cost:
    """The peak is never less than this script's own size, which the new process starts from."""
    process = start(program, call, capped, threads)
    assert process.stderr is not None
    said = process.stderr.read().strip()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode and not capped:
        sys.exit(f"elsewise {call} failed: {said}")
    return Cost(process.returncode, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / MB, said)


def growth(what: str, seconds: list[float]) -> Finding:
    small, large = seconds
    return f"the time of {what} grows {large / small:.1f}-fold", 0 < large <= 12 * small


def epochs(program: Path, rows: int) -> Iterator[Finding]:
    """The difference of two fits is the time of the extra epochs, without reading and encoding."""
    # So slow a rate keeps the loss falling. Otherwise a large table stops early, within its first epoch.
    fit = f"fit table.csv {ROLES} --model direct --event gaussian --skip-overlap --learning-rate 2e-6"
    few, seconds = 1, []
    # Both tables get as many extra steps, so that both times are as precise.
    for count, many in ((rows // 10, 61), (rows, 7)):
        write_table(Path("table.csv"), count)
        short, long = (measure(program, f"{fit} --epochs {limit} --out model") for limit in (few, many))
        summary = json.loads(subprocess.check_output([program, "inspect", "model", "--json", "--quiet"]))
        (run,) = summary["training"]["epochs"]
        seconds.append((long.seconds - short.seconds) / (many - few))
        yield f"{count:,} rows: an epoch takes {seconds[-1]:.3f} s ({run} of {many} were run)", run == many
    yield growth("an epoch", seconds)


def size(program: Path, rows: int) -> Iterator[Finding]:
    """The default model from end to end, on all cores."""
    calls = {
        "fit": (f"fit table.csv {ROLES} --out model", 1000),
        "whatif": ("whatif model table.csv --set dose=8,16,24 --out answers.csv", 100),
    }
    seconds = []
    for count in (rows // 10, rows):
        write_table(Path("table.csv"), count)
        costs = {
            name: measure(program, call, threads=os.cpu_count() or 1) for name, (call, _) in calls.items()
        }
        seconds.append(sum(cost.seconds for cost in costs.values()))
        keep(
            "speed/large-tables",
            f"{count:,}",
            {name: [cost.seconds, cost.megabytes] for name, cost in costs.items()},
        )
        for name, cost in costs.items():
            text = f"{count:,} rows: {name} takes {cost.seconds:.1f} s and peaks at {cost.megabytes:.0f} MB"
            yield text, cost.megabytes < calls[name][1]
    yield growth("both", seconds)


def write_oversized_files() -> None:
    Path("wide.csv").write_text("y," * 2_000_000)
    with open("cell.csv", "wb") as file:
        file.write(b"y,dose,unit\n1,2,")
        file.truncate(2000 * MB)
    Path("packed.csv.gz").write_bytes(gzip.compress(b"y,dose,unit\n") + gzip.compress(b"0,0,0\n" * MB) * 500)
    with zipfile.ZipFile("packed.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/workbook.xml", "<workbook/>")
        with book.open("xl/sharedStrings.xml", "w") as part:
            for _ in range(1200):
                part.write(b" " * MB)
    offers = "".join(f"{row % 7},offer {row},{row}\n" for row in range(200_000))
    Path("categories.csv").write_text(f"y,dose,unit\n{offers}")
    with open("header.model", "wb") as file:
        file.write((2000 * MB).to_bytes(8, "little") + b"{")
        file.truncate(2000 * MB)


def limits(program: Path) -> Iterator[Finding]:
    write_table(Path("table.csv"), 200)
    measure(program, f"fit table.csv {ROLES} --epochs 1 --out model")
    write_oversized_files()
    for what, call in {
        "columns": f"fit wide.csv {ROLES} --out refused",
        "cell size": f"fit cell.csv {ROLES} --encoding utf-8 --out refused",
        "unpacked gzip": f"fit packed.csv.gz {ROLES} --out refused",
        "unpacked xlsx": f"fit packed.xlsx {ROLES} --out refused",
        "categories of an action": f"fit categories.csv {ROLES} --out refused",
        "grid size": "whatif model table.csv --set dose=0:1e9:1",
        "draws": "whatif model table.csv --set dose=1 --draws 10000000000",
        "model header": "inspect header.model",
    }.items():
        cost = measure(program, call, capped=True)
        clean = cost.status == 2 and ("limit" in cost.said or "at most" in cost.said or "points" in cost.said)
        yield f"{what}: status {cost.status} after {cost.seconds:.2f} s ({cost.said})", clean


def kills(program: Path) -> Iterator[Finding]:
    """Signals at random moments of a command's life, its last instant included."""
    write_table(Path("table.csv"), 500)
    measure(program, f"fit table.csv {ROLES} --epochs 1 --out model")
    generator, out, trials = random.Random(0), Path("out"), 100
    for call in (f"fit table.csv {ROLES} --epochs 1 --out out", f"whatif model table.csv {GRID} --out out"):
        began = time.monotonic()
        measure(program, call)
        life, complete, whole, replaced, slowest = time.monotonic() - began, out.read_bytes(), 0, 0, 0.0
        for _trial in range(trials):
            out.write_bytes(b"earlier")
            process = start(program, call)
            time.sleep(generator.uniform(0, 1.2 * life))
            process.send_signal(generator.choice([signal.SIGINT, signal.SIGKILL]))
            sent = time.monotonic()
            process.communicate()
            slowest = max(slowest, time.monotonic() - sent)
            whole += out.read_bytes() in (b"earlier", complete)
            replaced += out.read_bytes() == complete
        yield (
            f"{call.split()[0]}: the output was whole after {whole} of {trials} signals ({replaced} came too "
            f"late to keep the earlier one), and stopping took at most {slowest:.3f} s",
            whole == trials and slowest < 1,
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("parts", nargs="*", help="epochs, size, limits or kills; all by default")
    parser.add_argument("--rows", type=int, default=2_000_000, help="of the larger table")
    arguments = parser.parse_args()
    program, missed = arguments.program.resolve(), False
    parts = {
        "epochs": epochs(program, arguments.rows),
        "size": size(program, arguments.rows),
        "limits": limits(program),
        "kills": kills(program),
    }
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in arguments.parts or parts:
            for finding, met in parts[part]:
                print(f"{'' if met else 'MISSED':7}{finding}", flush=True)
                missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
