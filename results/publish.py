"""Writes the verdicts, the studies' findings and the manual's tables from the published cells.

    python results/publish.py [--check]

Needs `elsewise` on the path. With --check it writes nothing, and fails if anything is out of date.
"""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from tables import models, peers, quasi, real, runs, speed, studies, trials, validity
from tables.stored import RESULTS, bench


def markdown(rows: Iterable[list[object]]) -> str:
    header, *body = rows
    rule: list[object] = ["---"] * len(header)
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [header, rule, *body])


def summaries() -> Iterator[tuple[Path, object]]:
    for folder in runs.SEALED.values():
        report, keys = runs.report(folder), ["protocol_digest", "sealed_by", "seeds", "verdict"]
        yield RESULTS / folder / "verdict.json", {key: report[key] for key in keys if key in report}
    for folder in studies.STUDIES:
        keys = ["world", "region", "noise", "seeds", "finding"]
        said = [{key: one[key] for key in keys if key in one} for one in bench("study", folder)["results"]]
        yield RESULTS / folder / "findings.json", said


def files() -> dict[Path, str]:
    makers = [models, peers, quasi, real, runs, speed, studies, trials, validity]
    written = {name: markdown(rows) for maker in makers for name, rows in maker.tables().items()}
    marked = re.compile(r"(<!-- table: (\w+) -->\n)\n*(?:\|.*\n)*\n*")
    pages = [RESULTS.parent / "README.md", *RESULTS.parent.glob("docs/*/*.md")]
    return {
        page: marked.sub(lambda mark: f"{mark[1]}\n{written[mark[2]]}\n", page.read_text(encoding="utf-8"))
        for page in pages
    } | {path: json.dumps(content, indent=2, ensure_ascii=False) + "\n" for path, content in summaries()}


def main() -> None:
    for path, text in files().items():
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            if "--check" in sys.argv:
                sys.exit(f"{path} is out of date: run results/publish.py")
            path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
