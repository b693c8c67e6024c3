"""Scores a plain `fit --model unit` on a development world of the first run, beside the ex-post oracle.

    python benchmarks/plain_unit.py target/release/elsewise [WORLD]

Needs pandas and pyarrow.
"""

import argparse
import hashlib
import json
from pathlib import Path

import pandas as pd
from program import Program
from stored import keep

PUBLISHED = Path(__file__).resolve().parents[1] / "results" / "development"
# The fair scores are unbiased for any number of draws, and a table of them is large.
DRAWS, QUERIES = 16, 32


def copy_with_fewer_draws(run: Path) -> None:
    """The published protocol, under the digest of its new content, since `bench develop` cannot start it."""
    protocol = json.loads((PUBLISHED / "protocol.json").read_text())
    protocol["content"]["plan"]["size"]["draws"] = DRAWS
    compact = json.dumps(protocol["content"], sort_keys=True, separators=(",", ":"))
    protocol["sha256"] = hashlib.sha256(compact.encode()).hexdigest()
    run.mkdir()
    (run / "protocol.json").write_text(json.dumps(protocol))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("world", type=int, nargs="?", default=1)
    asked = parser.parse_args()
    program, world = Program(asked.program), asked.world
    folder = Path(program.scratch.name)
    copy_with_fewer_draws(folder / "run")
    program.run(f"bench export run --world {world} --format parquet --out .")

    roles = f"--outcome outcome --id unit --action {','.join(f'action{n}' for n in range(1, 9))}"
    program.run(f"fit train.parquet {roles} --model unit --loading 0.5,1 --obs-noise 0.15 --out model")
    questions = f"--queries queries.parquet --noise-free --draws {DRAWS}"
    program.run(f"whatif model test.parquet {questions} --out draws.parquet")
    draws = pd.read_parquet(folder / "draws.parquet", columns=["outcome"]).to_numpy("<f4")
    draws.reshape(-1, QUERIES, DRAWS).transpose(0, 2, 1).tofile(folder / "draws.f32")
    program.run(f"bench submit run --world {world} --name plain-fit --informed draws.f32")
    program.run("bench score run")

    [plain] = program.json("bench report run")["rows"]
    cell = json.loads((PUBLISHED / "cells" / f"{world}.main.oracle.json").read_text())
    for region in ["inside", "outside"]:
        own, best = plain["scores"][region], cell["content"]["scores"]["informed"][region]["crps"]
        found = {"ratio": own["crps"] / best, "covers": own["coverage_90"]}
        keep("accuracy/plain-unit", f"seed {world}, {region} the support", found)


if __name__ == "__main__":
    main()
