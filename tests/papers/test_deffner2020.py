import hashlib
import socketserver
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler
from math import inf

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import expit

import sociallearn as sl
from sociallearn.cli.main import main
from sociallearn.inference.run import Window
from sociallearn.inference.sampling import Sampling
from sociallearn.papers import deffner2020
from sociallearn.papers.deffner2020 import claims, estimates, models, runs, source, table1
from sociallearn.papers.deffner2020.fits import Fits, claim_or_resume
from sociallearn.report.page import Page

QUICK = Sampling(chains=1, draws=8)
FIGURES = [*(f"figure{n}" for n in "2345"), *(f"figureS{n}" for n in "234567"), "learning_rules"]


def in_authors_layout(design, sessions):
    table = sl.simulate(design, sessions=sessions, seed=1)
    trace = pd.Series('"event","name","value","time"', table.index)
    raw = {
        "Session_ID": "s" + table.session.astype(str),
        "id": "p" + (99 - table.individual).astype(str),
        "Round": table.trial,
        "ChoiceSelf": table.choice.cat.codes + 1,
        "ExperienceSelf": table.experience,
        "Payoff": table.payoff,
        "Optimal": table.optimal.cat.codes + 1,
        "PayoffBetter": 15,
        "Hard": table.hard,
    }
    for n in "123" if "seen_choice1" in table else "":
        raw["group_id"] = table.group
        raw[f"Choice{n}"] = table[f"shown_choice{n}"].cat.codes + 1
        raw[f"Experience{n}"] = table[f"shown_experience{n}"]
        for box, kind in ((f"Crop{n}", "choice"), (f"Exp{n}", "experience")):
            look = f'  "mouseover","{box}","info","1"  "mouseout","{box}","","9"'
            trace += np.where(table[f"seen_{kind}{n}"].notna(), look, "")
    return pd.DataFrame(raw | {"MouseTracking": trace}).sort_values(
        ["id"], ascending=False, kind="stable"
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("authors")
    in_authors_layout("farming", 2).to_csv(folder / "data.csv", index=False)
    in_authors_layout("farming-solo", 4).to_csv(folder / "data_Ind.csv", index=False)
    with zipfile.ZipFile(folder / "Data.zip", "w") as archive:
        for name in ("data.csv", "data_Ind.csv"):
            archive.write(folder / name, name)
    return folder


@pytest.fixture(scope="module")
def data(folder):
    return source.read_data(folder)


@pytest.fixture(autouse=True)
def server(folder, tmp_path, monkeypatch):
    """In every test the download goes to this server on loopback, and into a scratch cache."""
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with socketserver.TCPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(source, "URL", f"http://127.0.0.1:{server.server_address[1]}/Data.zip")
        monkeypatch.setattr(source.pooch, "os_cache", lambda _: tmp_path / "cache")
        yield
        server.shutdown()


@pytest.fixture(autouse=True)
def blank_fit_reports(monkeypatch):
    """They are tested elsewhere, and take longer than these fits."""
    monkeypatch.setattr("sociallearn.report.fit_page.fit_page", lambda fit: Page("A fit", []))


def test_the_download_is_verified_and_kept(folder, data, tmp_path, monkeypatch):
    with pytest.raises(sl.InputError, match="checksum"):
        source.read_data(None)
    assert not list((tmp_path / "cache").iterdir())
    checksum = hashlib.sha256((folder / "Data.zip").read_bytes()).hexdigest()
    monkeypatch.setattr(source, "SHA256", checksum)
    pd.testing.assert_frame_equal(source.read_data(None).groups.table, data.groups.table)
    monkeypatch.setattr(source, "URL", f"{source.URL}.gone")
    source.download().unlink()  # it came from the cache
    with pytest.raises(sl.InputError, match=r"404.*pass it as data"):
        source.download()


def test_unusable_data_are_named(folder, tmp_path):
    zipfile.ZipFile(tmp_path / "empty.zip", "w").close()
    for path, cause in {
        tmp_path / "absent": "no such file",
        tmp_path: "neither data.csv nor data.csv.gz",
        tmp_path / "empty.zip": "does not hold data.csv",
        folder / "data.csv": "not a whole zip",
    }.items():
        with pytest.raises(sl.InputError, match=cause):
            source.read_data(path)


def test_the_other_pairing_moves_only_traces_within_a_session():
    raw = pd.DataFrame(
        {"Session_ID": list("ssssttt"), "id": list("bbaadcc"), "MouseTracking": list("1234567")}
    )
    paired = source.pair_by_code(raw)
    assert "".join(paired.MouseTracking) == "3412675"
    assert paired.id.equals(raw.id)


def test_the_published_data_give_the_papers_behaviour(shared):
    folder = shared / "data" / "deffner2020"
    assert hashlib.sha256((folder / "Data.zip").read_bytes()).hexdigest() == source.SHA256
    table = sl.read(folder / "data.csv.gz").table
    assert [round(each.ours.value) for each in claims.of_percentages(table)] == [31, 53]
    assert table1.following(table) == pytest.approx([0.45, 0.39], abs=0.005)
    assert {each.verdict for each in claims.of_behaviour(table)} == {"holds"}


def test_a_fit_is_reused_only_if_whole_and_of_the_same_inputs(data, tmp_path, capsys):
    model = sl.EWA(default="1")

    def reused(model=model, choices=data.groups, **changes):
        Fits(tmp_path, QUICK.model_copy(update=changes)).get("m", model, choices)
        return "reusing" in capsys.readouterr().err

    assert [reused(), reused(), reused(cores=1)] == [False, True, True]
    other_model = sl.EWA(default="1", priors={"*": "Normal(0, 2)"})
    for change in (
        {"seed": 2},
        {"draws": 9},
        {"choices": data.paired_by_code},
        {"model": other_model},
    ):
        assert [reused(**change), reused()] == [False, False]
    fit = sl.load(tmp_path / "m")
    replace(fit, draws=replace(fit.draws, ending="interrupted")).save(tmp_path / "m", True)
    assert not reused()
    (tmp_path / "m" / "fit.nc").write_text("damaged")
    assert [reused(), reused()] == [False, True]


def test_an_interrupted_fit_stops_the_run_and_is_not_saved(folder, data, tmp_path, monkeypatch):
    fit = sl.EWA(default="1").fit(data.groups, progress=False, **QUICK.model_dump())
    cut = replace(fit, draws=replace(fit.draws, ending="interrupted"))
    monkeypatch.setattr(sl.EWA, "fit", lambda *_, **__: cut)
    with pytest.raises(KeyboardInterrupt):
        deffner2020.reproduce(tmp_path, folder)
    assert [path.name for path in tmp_path.iterdir()] == ["inputs.json"]


def test_only_the_same_run_may_use_a_folder_unasked(data, tmp_path):
    (tmp_path / "table1.csv").write_text("mine")
    with pytest.raises(sl.InputError, match="will not be replaced"):
        claim_or_resume(tmp_path, [data.groups], QUICK, True)
    (tmp_path / "table1.csv").rename(tmp_path / "mine.csv")
    with pytest.raises(sl.InputError, match="already exists"):
        claim_or_resume(tmp_path, [data.groups], QUICK, False)
    claim_or_resume(tmp_path, [data.groups], QUICK, True)
    claim_or_resume(tmp_path, [data.groups], QUICK, False)
    for choices, sampling in ((data.paired_by_code, QUICK), (data.groups, Sampling())):
        with pytest.raises(sl.InputError, match="other data or settings"):
            claim_or_resume(tmp_path, [choices], sampling, False)


def test_a_contrast_counts_what_experience_explains(data):
    model = models.with_changes(sl.EWA(default="1", social_weight="1 + log(experience)"))
    fit = model.fit(data.groups, progress=False, **QUICK.model_dump())
    effect = {
        key.term: draws.reshape(-1, 1)
        for key, draws in fit.quantities.items()
        if (key.kind, key.parameter) == ("effect", "social_weight")
    }
    found = estimates.after_changes(fit, "social_weight")
    for kind, flag in (("migration", "after_migration"), ("phase change", "after_change")):
        rows = data.groups.table.query(f"{flag} == 1 and after_change + after_migration == 1")
        slope = effect["log(experience)"] * np.log(rows.experience.to_numpy())
        assert found[kind] == pytest.approx(
            expit(effect["Intercept"] + effect[flag] + slope).mean(1)
        )


@pytest.mark.parametrize(
    ("low", "high", "wanted", "verdict"),
    [
        (0.1, 0.3, (0, inf), "holds"),
        (-0.1, 0.3, (0, inf), "undecided"),
        (-0.3, -0.1, (0, inf), "fails"),
        (0.4, 0.7, (0.45, 0.65), "undecided"),
        (0.7, 0.8, (0.45, 0.65), "fails"),
        (-0.1, 0.3, 0.0, "holds"),
        (0.1, 0.3, 0.0, "fails"),
        (np.nan, np.nan, 0.0, "undecided"),
    ],
)
def test_verdicts_follow_the_interval(low, high, wanted, verdict):
    assert claims.Claim("", "", claims.Estimate(low, low, high), wanted).verdict == verdict


def test_table_1_marks_what_differs():
    row = {"kind": "typical", "parameter": "social_weight", "sd": 0.016, "low": 0.2, "high": 0.4}
    table = table1.table1({mean: pd.DataFrame([row | {"mean": mean}]) for mean in (0.30, 0.32)})
    assert table.verdict.tolist() == ["agrees", "differs"]


def test_the_error_weighs_every_round_alike():
    rounds = {"trial": [1, 2, 3, 4, 5], "experience": [1, 1, 1, 1, 2], "phase_trial": 1}
    human, agents = (
        deffner2020.optimal_curves(pd.DataFrame(rounds | {"optimal": "a", "choice": list(choices)}))
        for choices in ("baaaa", "aaaab")
    )
    assert deffner2020.curve_errors(agents, human).to_dict() == pytest.approx(
        {"experience": 0.5**0.5, "phase_trial": 0.25}
    )


def test_the_command_writes_everything_and_owns_up_to_failed_fits(
    folder, tmp_path, monkeypatch, readable
):
    monkeypatch.setattr(models, "RULES", ("decay", "delta"))  # each rule is compiled apart
    monkeypatch.setattr(models, "SUBGROUP_SESSIONS", 2)
    monkeypatch.setattr(runs, "SESSIONS", 5)
    monkeypatch.setattr("sociallearn.inference.sampling._WARM_UP", (Window(6, 8),) * 3)
    monkeypatch.setattr("sociallearn.inference.sampling._TARGET_ACCEPTANCES", (0.8,))
    monkeypatch.setattr("sociallearn.inference.chains.MOST_STEPS", 16)
    options = ["--data", folder / "Data.zip", "--out", tmp_path, "--chains", 1, "--max-draws", 30]
    command = ["reproduce", "deffner2020", *map(str, options)]
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code == 3
    timed = [line.split(":")[0] for line in result.stderr.splitlines() if ": took " in line]
    assert timed[:4] == ["baseline", "contrasts", "monotonic", "gp"]
    assert set(timed) == {path.name for path in (tmp_path / "fits").iterdir()}
    for name in FIGURES:
        assert {path.suffix for path in tmp_path.glob(f"{name}.*")} == {".png", ".pdf", ".csv"}
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.index("Do not trust") < page.index("Findings")
    assert result.stderr.rindex("Do not trust") < result.stderr.index("claims hold")
    assert len(pd.read_csv(tmp_path / "table1.csv")) == 2 * 3 * 6
    assert pd.read_csv(tmp_path / "rules.csv").filter(like="error_").notna().all(axis=None)
    verdicts = pd.read_csv(tmp_path / "claims.csv")
    assert set(verdicts.query("where == 'Text'").verdict) == {"fails"}  # these are not people
    against = pd.read_csv(tmp_path / "strangers.csv")
    assert len(against) == 2 * 4 and (against["own group"] != against.strangers).all()
    assert result.stderr.count("Against strangers") == 4
    readable(tmp_path / "report.html")


def test_table_1_correlates_with_payoff_among_the_participants_themselves():
    table = sl.simulate(sl.designs.farming(rounds=10), seed=1)
    fit = sl.EWA.named("baseline").fit(sl.read(table), draws=10, chains=1, progress=False)
    earned = table.groupby("individual").payoff.mean()
    by_draw = [np.corrcoef(row, earned)[0, 1] for row in fit._individual_values["conformity"]]
    rows = table1.as_defined(fit).query("kind == 'payoff_correlation'").set_index("parameter")
    assert len(rows) == 6 and rows.loc["conformity", "mean"] == pytest.approx(np.mean(by_draw))
