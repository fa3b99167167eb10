"""The tests of power, recovery, validation and the reproductions check their reports likewise."""

import html
import re

import numpy as np
import pandas as pd
import pytest

from sociallearn.report import Figure, Page
from sociallearn.report.reflow import reflow
from sociallearn.report.study_figures import power_figure


def test_a_fits_report_can_be_read_whatever_its_labels(folder, readable):
    assert re.search("<text[^>]*>[^<]*女性", (folder / "report.html").read_text(encoding="utf-8"))
    readable(folder / "report.html")


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ('<div style="overflow: auto; white-space: nowrap">' + "wide " * 60, "390 px, cut off"),
        ('<svg viewBox="0 0 900 99" width="100%"><text y="50">a</text></svg>', "390 px, tiny"),
        ('<svg><text y="50">0.30</text><text x="9" y="50">0.31</text></svg>', "overlapping"),
        ('<svg width="30"><text y="50">a long title</text></svg>', "cut off"),
    ],
)
def test_the_browser_finds_each_kind_of_fault(body, fault, readable, tmp_path):
    (tmp_path / "page.html").write_text(f"<!doctype html>{body}")
    with pytest.raises(AssertionError, match=fault):
        readable(tmp_path / "page.html")


def test_tables_of_any_width_can_be_read(readable, tmp_path):
    page = Page("Tables", [])
    for columns in range(1, 26, 3):
        cells = ["-1,234.5±0.012", "W" * 12, "long_name_" * 9, "many short words " * 9]
        page.table(pd.DataFrame({f"column_{n}": [cells[n % 4]] * 2 for n in range(columns)}))
    page.write(tmp_path / "page.html")
    readable(tmp_path / "page.html")


def test_every_column_and_parameter_is_explained_once_where_it_first_appears(fit, folder):
    page = html.unescape((folder / "report.html").read_text(encoding="utf-8"))
    tables = re.findall("<table.*?</figure>", page, re.S)
    heads = set(re.findall("<th [^>]*>(.*?)</th>", page))
    assert {"ess_bulk", "ess_tail", "term2"} <= heads
    for word in {*heads, "first", "last", "social_weight", "conformity", "learning_rate"}:
        first = next(each for each in tables if re.search(f">([^<]*, )?{word}(,[^<]*)?</t", each))
        assert f"<dt>{word}:" in first and page.count(f"<dt>{word}:") == 1, word


@pytest.mark.parametrize("values", [[0.3, 0.301, 0.302, 0.9], [1, 2, 3, 400], list("abcdefghij")])
def test_close_values_of_a_power_run_never_share_their_ticks(values):
    names = [name + end for name in ("power", "bias", "coverage", "width") for end in ("", "_se")]
    values = [each * 7 if isinstance(each, str) else each for each in values]
    table = pd.DataFrame({"test": "a > 1", "x": values, **dict.fromkeys(names, 0.5)})
    figure = power_figure(table, ["x"], 0.8, 0.89)
    figure.draw_without_rendering()
    boxes = [each.get_window_extent() for each in figure.axes[0].get_xticklabels()]
    assert len(boxes) > 1 and all(each.count_overlaps(boxes) == 1 for each in boxes)


def test_a_figure_is_left_as_it_was_and_each_panel_gets_the_labels_that_it_shared():
    figure = Figure()
    left, right = figure.subplots(1, 2, sharey=True)
    left.set(ylabel="Share <b>", yticks=[0, 0.37])
    right.twinx().set_ylabel("Twin")
    before = [each.get_position().bounds for each in figure.axes]
    (part,) = reflow(figure, "")
    assert part.across == len(part.panels) == 2 and "Twin" in part.panels[1].svg
    assert all("Share &lt;b&gt;" in each.svg and ">0.37<" in each.svg for each in part.panels)
    assert np.array_equal(before, [each.get_position().bounds for each in figure.axes])
