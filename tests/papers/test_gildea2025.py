import pandas as pd
import pytest
from click.testing import CliRunner

from sociallearn.cli.main import main
from sociallearn.papers.gildea2025 import claims


def test_the_command_writes_every_figure_and_a_verdict_on_each_claim(tmp_path, readable):
    command = ["reproduce", "gildea2025", "--runs", "10", "--out", str(tmp_path)]
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code == 0
    for name in ("figure3", "figure4", "figure5", "map"):
        for response in ("saturating", "linear"):
            endings = {path.suffix for path in tmp_path.glob(f"{name}_{response}.*")}
            assert endings == {".png", ".pdf", ".csv"}
    assert "none from the paper" in (tmp_path / "report.html").read_text(encoding="utf-8")
    verdicts = pd.read_csv(tmp_path / "claims.csv")
    assert len(verdicts) == 2 * 4 * 6
    clear = verdicts.query("response == 'saturating' and claim == 'Benefit after reversal'")
    assert set(clear["verdict"]) == {"holds"}
    assert "already exists" in CliRunner().invoke(main, command).output
    readable(tmp_path / "report.html")


@pytest.mark.parametrize(
    ("gain", "se", "censored", "expected"),
    [
        (0.1, 0.001, 0, ["fails", "holds", "holds", "holds"]),
        (-0.1, 0.001, 0, ["holds", "fails", "fails", "fails"]),
        (0.0, 0.001, 0, ["holds", "undecided", "undecided", "undecided"]),
        (0.0, 0.05, 0, ["undecided"] * 4),
        (0.1, 0.001, 6, ["fails", "holds", "undecided", "undecided"]),
    ],
)
def test_verdicts_follow_the_numbers(gain, se, censored, expected):
    phases = pd.DataFrame(
        {"test": test, "phase": phase, "curve": curve, "share_correct": share, "censored": lost}
        for test in ("reversal in the group", "reversal alone")
        for phase in (1, 2)
        for curve, share, lost in (
            ("Social rate 0", 0.5, 0),
            ("Social rate 0.01", 0.5 + gain, censored),
        )
    ).assign(reliability="1, 0", runs=100, share_correct_se=se)
    assert claims.judge(phases[:4], phases)["verdict"].tolist() == expected
