"""Pages, on disk and in a notebook."""

from html.parser import HTMLParser

import pytest

import elsewise
from shops import QUICK


def tags_of(markup):
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(markup)
    return tags


def test_a_notebook_gets_the_whole_page_in_a_frame_and_names_stay_text(X, y, tmp_path):
    name = '"><script>alert(1)</script>'
    X = X.rename(columns={"price": name})
    report = elsewise.UnitRegressor(name, id="shop", **QUICK).fit(X, y).report(X, y)
    [(tag, attributes)] = tags_of(report._repr_html_())
    assert (tag, attributes["srcdoc"]) == ("iframe", report.html)
    assert "alert(1)" in report.html
    assert "script" not in dict(tags_of(report.html))
    report.save(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == report.html
    with pytest.raises(OSError, match="nowhere"):
        report.save(tmp_path / "nowhere" / "report.html")


def test_a_wrong_model_name_is_refused_before_the_table_is_read(X):
    with pytest.raises(ValueError, match="there is no model 'forest'"):
        elsewise.compare(X, "no such column", models=["auto", "forest"])
