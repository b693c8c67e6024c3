"""Where the scripts keep their figures, from which results/publish.py writes the manual's tables."""

import json
from pathlib import Path

RESULTS = Path(__file__).resolve().parents[1] / "results"


def keep(name: str, key: str, figures: object) -> None:
    """Prints some figures, and puts them under a key of results/NAME.json. Its other keys stay."""
    path = RESULTS / f"{name}.json"
    known = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    known[key] = figures
    lines = (f" {json.dumps(one)}: {json.dumps(known[one])}" for one in known)
    path.parent.mkdir(exist_ok=True)
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    print(f"{key}: {json.dumps(figures)}", flush=True)
