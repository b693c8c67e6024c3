"""Records what a program answers from the stored models, and which flags it offers.

    python tests/released/record.py PROGRAM > FILE

answers.json came from commit a7d445a. It is a promise to that release's users, so it is never recorded again.
It holds no average: a stored model gets those of the present estimators.
"""

import csv
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
STORED = HERE.parents[1] / "crates" / "elsewise-cli" / "tests" / "stored"

# units.csv holds new units but for its first, seen.csv training rows, and repeats.csv two records of each.
FOR_EACH = [
    "predict {} units.csv --set price=10,30",
    "whatif {} seen.csv --set price=20",
    "whatif {} units.csv --set price=10,30 --draws 2 --seed 3",
    "effect {} units.csv --from price=10 --to price=25",
    "best {} units.csv --set price=10:50:20 --revenue price",
    "evaluate {} training.csv --json",
    "explain {} units.csv",
    "inspect {} --json",
]
KINDS = ["auto", "contract", "binary", "count", "bounded", "context", "whitened", "gp", "latent"]
LINES = [line.format(f"{kind}.model") for kind in KINDS for line in FOR_EACH] + [
    "predict auto.model seen.csv --quantiles 0.25,0.5",
    "predict auto.model units.csv --set price=10,30 --draws 2",
    "predict auto.model units.csv --noise-free",
    "predict abduction-flow.model units.csv --particles 64",
    "whatif auto.model units.csv --queries queries.csv",
    "whatif auto.model units.csv --set price=own,+10%,own-1",
    "whatif auto.model units.csv --set price=own,30 --repeat",
    "whatif auto.model units.csv --set price=30 --shared 0.6 --noise 0.1 --reach 0.5",
    "whatif contract.model units.csv --set price=own,30 --noise-free",
    "whatif context.model units.csv --set price=30 --set season=summer,winter",
    "whatif neural-decoder.model seen.csv --set price=10,30 --draws 2",
    "whatif types.model seen.csv --set price=20",
    "whatif function-generator.model seen.csv --set price=20",
    "effect auto.model units.csv --from price=10 --to price=25 --evidence-only --minimize",
    "effect bilinear.model units.csv --from price=10 --to price=25",
    "best auto.model units.csv --set price=10:50:20 --by-quantile 0.2 --cost price=0.1",
    "best auto.model units.csv --set price=10:50:20 --chance-above 5 --evidence-only",
    "best auto.model units.csv --set price=10,80 --minimize --allow-unsupported",
    "evaluate auto.model repeats.csv --json",
    "evaluate contract.model repeats.csv --json",
    "evaluate nonlinear.model training.csv --json",
    "explain bilinear.model units.csv",
    "explain low-rank.model units.csv",
    "inspect bilinear.model --json",
    "inspect low-rank.model --json",
    "calibrate auto.model repeats.csv --out OUT --json",
    "calibrate gp.model repeats.csv --out OUT --json",
]


def answer(run, line, folder):
    """The JSON that a line prints, or its table by column. `run` gives the program's standard output."""
    paths = {path.name: path for path in [*STORED.iterdir(), *HERE.glob("*.csv")]} | {"OUT": folder / "out"}
    text = run(*(paths.get(word, word) for word in line.split()))
    if "--json" in line:
        return json.loads(text)
    return {name: list(map(cell, cells)) for name, *cells in zip(*csv.reader(text.splitlines()), strict=True)}


def cell(text):
    try:
        return float(text)
    except ValueError:
        return text


def offered(run, name):
    """The subcommands, flags and values of flags in a command's help."""
    text = run(*name.split(), "--help")
    commands = "".join(re.findall(r"^Commands:\n(.*?)\n\n", text, re.MULTILINE | re.DOTALL))
    flags = re.findall(r"^ {2,6}(?:(-\w), )?(--[\w-]+)", text, re.MULTILINE)
    inline = re.findall(r"\[possible\s+values:([^\]]*)\]", text)
    values = re.findall(r"[\w-]+", " ".join(inline)) + re.findall(r"^ +- ([\w-]+)", text, re.MULTILINE)
    return {
        "commands": [word for word in re.findall(r"^  (\w[\w-]*)", commands, re.MULTILINE) if word != "help"],
        "flags": sorted({flag for pair in flags for flag in pair if flag}),
        "values": sorted(set(values)),
    }


def pinned(value):
    """Without prose, whose wording is free, and without digits that no comparison reads."""
    if isinstance(value, dict):
        return {key: pinned(item) for key, item in value.items() if key not in ("notes", "assumption")}
    if isinstance(value, list):
        return list(map(pinned, value))
    return float(f"{value:.5g}") if isinstance(value, float) else value


def main():
    def run(*words):
        return subprocess.run([sys.argv[1], *words], capture_output=True, text=True, check=True).stdout

    def one_to_a_line(entries):
        pairs = (f'"{key}":{json.dumps(value, separators=(",", ":"))}' for key, value in entries.items())
        return "{\n" + ",\n".join(pairs) + "\n}"

    helps, waiting = {}, [""]
    while waiting:
        name = waiting.pop(0)
        helps[name] = offered(run, name)
        waiting += [f"{name} {command}".strip() for command in helps[name]["commands"]]
    with tempfile.TemporaryDirectory() as folder:
        answers = {line: pinned(answer(run, line, Path(folder))) for line in LINES}
    print(f'{{"help":{one_to_a_line(helps)},"answers":{one_to_a_line(answers)}}}')


if __name__ == "__main__":
    main()
