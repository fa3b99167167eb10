import tomllib

import pandas as pd
from click.testing import CliRunner

from sociallearn.api.read import check, example_path, read, starter_study
from sociallearn.cli.main import main


def run(*arguments):
    return CliRunner().invoke(main, [str(each) for each in arguments])


def test_the_example_is_clean():
    result = run("check", example_path(), "--study", example_path().with_suffix(".toml"))
    assert result.exit_code == 0
    assert "60, with 50 trials each" in result.stdout
    assert "Nothing stands out." in result.stdout


def test_no_study_points_to_init():
    result = run("check", example_path())
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert "sociallearn init" in result.stderr


def test_check_points_out_what_an_analyst_would(lab, basics):
    lab = lab.assign(
        watchers=["Ghost;P5", *[None] * 29],
        site=["North", "north", "south"] * 10,
        diet=pd.Series([1, 2, 3, 1, 2, 3]).repeat(5).to_numpy(),
    )
    keys = {"audience": "watchers", "time": "round", "window": 1, "options": ["sure", "risky", "x"]}
    notes = "\n".join(check(lab, **basics, **keys).notes)
    for expected in (
        "Never chosen: x.",
        "never act (any misspelled?): Ghost",
        "P5 as p5",
        "North, north",
        "look like codes: diet.",
        "Hardly any social information",
    ):
        assert expected in notes


def test_init_writes_a_study_that_reads_the_file(tmp_path):
    text = run("init", example_path()).stdout
    study = tmp_path / "study.toml"
    study.write_text(text.replace("# group =", "group =").replace("# simul", "simul"))
    assert read(example_path(), study).counts.sum() == 60 * 49 * 4


def test_init_keeps_odd_names_as_text(lab):
    odd = 'choice "\n[]\\'
    study = tomllib.loads(
        starter_study(
            lab.rename(columns={"choice": odd, "payoff": "x\n[priors]"}).assign(
                **{odd: ["a", "miss", "b"] * 10}
            )
        )
    )
    assert study["data"]["choice"] == odd
    assert study["data"]["missed"] == ["miss"]
    assert "priors" not in study
