"""A sheet as plain text, Markdown, LaTeX or HTML. In each, the user's text stays text."""

import html
import re
from collections.abc import Callable, Iterable, Sequence

from elsewise._show.sheet import Sheet, lines

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, these would be read as options of the line break before.
        "[": "{[}",
        "*": "{*}",
    }
)
# An underscore inside a word, and a "<" before a digit, mean nothing to Markdown.
_MARKDOWN = re.compile(r"[\\`*\[\]|$&~^@]|<(?!\d)|(?<![^\W_])_|_(?![^\W_])")
_LEAST_RULE = 3
_MOST_HTML_ROWS = 100


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


def latex_text(text: str) -> str:
    escaped = _one_line(text).translate(_LATEX)
    # Two hyphens would become a dash.
    return re.sub("-(?=-)", "-{}", escaped)


def _markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _one_line(text))


def _html_text(text: str) -> str:
    # A notebook takes what lies between two dollars for mathematics, unless a tag parts them.
    return html.escape(text).replace("$", "<span>$</span>")


def _padded(sheet: Sheet, escape: Callable[[str], str]) -> list[tuple[str, ...]]:
    """The headings and then the rows, with the cells of a column equally wide."""
    columns = []
    for column in sheet:
        cells = [escape(cell) for cell in (column.heading, *column.cells)]
        width = max(_LEAST_RULE, *map(len, cells))
        columns.append([cell.rjust(width) if column.is_numeric else cell.ljust(width) for cell in cells])
    return list(zip(*columns, strict=True))


def plain(sheet: Sheet) -> str:
    return "\n".join("   ".join(row).rstrip() for row in _padded(sheet, _one_line))


def markdown(sheet: Sheet) -> str:
    headings, *body = _padded(sheet, _markdown_text)
    rule = [
        "-" * (len(heading) - 1) + (":" if column.is_numeric else "-")
        for heading, column in zip(headings, sheet, strict=True)
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, rule, *body))


def latex(sheet: Sheet) -> str:
    alignment = "".join("r" if column.is_numeric else "l" for column in sheet)
    headings = [latex_text(column.heading) for column in sheet]
    body = [
        [
            _latex_number(cell) if column.is_numeric else latex_text(cell)
            for cell, column in zip(row, sheet, strict=True)
        ]
        for row in lines(sheet)
    ]
    head, *rest = (" & ".join(row) + r" \\" for row in (headings, *body))
    opening = rf"\begin{{tabular}}{{{alignment}}}"
    return "\n".join([opening, r"\toprule", head, r"\midrule", *rest, r"\bottomrule", r"\end{tabular}"])


def _latex_number(cell: str) -> str:
    return latex_text(cell).replace("-", "$-$")


def _html_table(sheet: Sheet) -> str:
    sides = ["right" if column.is_numeric else "left" for column in sheet]

    def row(tag: str, cells: Iterable[str]) -> str:
        tagged = (
            f'<{tag} style="text-align: {side}">{_html_text(cell)}</{tag}>'
            for cell, side in zip(cells, sides, strict=True)
        )
        return f"<tr>{''.join(tagged)}</tr>"

    rows = lines(sheet)
    head = row("th", (column.heading for column in sheet))
    body = "".join(row("td", cells) for cells in rows[:_MOST_HTML_ROWS])
    table = f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
    if len(rows) > _MOST_HTML_ROWS:
        table += f"<p>The first {_MOST_HTML_ROWS} of {len(rows):,} rows. to_frame() has them all.</p>"
    return table


def display(sheet: Sheet, *, lead: str = "", cautions: Sequence[str] = (), text: str = "") -> str:
    """What a notebook shows. The full `text` is folded away under a table, and open without one."""
    parts = []
    if lead:
        parts.append(f"<p><strong>{_html_text(lead)}</strong></p>")
    if sheet:
        parts.append(_html_table(sheet))
    parts += [f"<p><strong>Warning:</strong> {_html_text(caution)}</p>" for caution in cautions]
    if text:
        block = f'<pre style="white-space: pre-wrap">{_html_text(text)}</pre>'
        parts.append(f"<details><summary>In full</summary>{block}</details>" if sheet else block)
    # These classes keep MathJax 2 and 3 out.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
