"""The manual's examples run, and the output and figures that it shows come from them.

With UPDATE_DOCS=1, the pages and figures are rewritten from the run.
"""

import os
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from sociallearn.cli.main import main

ROOT = Path(__file__).parents[1]
README, TUTORIAL = ROOT / "README.md", ROOT / "docs/tutorial.md"
PAGES = [README, ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
UPDATE = os.environ.get("UPDATE_DOCS")
NUMBER = r"-?\d(?:[\d,]*\d)?(?:\.\d+)?"


def examples(page):
    """Python, commands with their output, and TOML whose first line names its file."""
    return re.findall(
        r"^```(python|console|toml(?=\n# \S+\.toml\n))\n(.*?)^```",
        page.read_text(encoding="utf-8"),
        re.S | re.M,
    )


def excerpt(printed, shown):
    """The lines of `printed` that have the words of `shown`, where a line of ... skips some."""
    pieces = re.split(r"(?m)^(\.\.\.\n)", shown)
    patterns = [
        r"\s*".join(f"(?:{NUMBER})".join(map(re.escape, re.split(NUMBER, word))) for word in words)
        for words in map(str.split, pieces[::2])
    ]
    whole = r"(?s:.*?)".join(rf"(^ *{each} *\n)" if each else "()" for each in patterns)
    found = re.fullmatch(rf"\n*{whole}\n*", printed, re.M)
    assert found, f"The page shows\n{shown}\nbut the command printed\n{printed}"
    pieces[::2] = found.groups()
    return "".join(pieces)


def agree(printed, shown):
    """Another processor rounds differently, and so gives other draws and other numbers of them."""
    for pair in zip(*(re.findall(NUMBER, each) for each in (printed, shown)), strict=True):
        new, old = (float(each.replace(",", "")) for each in pair)
        if "." in pair[1] and abs(new - old) > 0.05 + 0.25 * abs(old):
            return False
        if not (abs(new - old) <= 5 or 1 / 5 < new / old < 5):
            return False
    return True


def check_output(page, block, printed):
    command, _, shown = block.partition("\n")
    printed = excerpt(printed, shown) if shown else printed.strip("\n") + "\n"
    if UPDATE:
        text = page.read_text(encoding="utf-8")
        page.write_text(text.replace(f"{block}```", f"{command}\n{printed}```"), encoding="utf-8")
    elif command.startswith("$ sociallearn check"):
        assert printed == shown
    else:
        assert agree(printed, shown), f"{page.name} shows\n{shown}\nin place of\n{printed}"


def likeness(one, other):
    small = [np.ravel(Image.open(each).convert("L").resize((24, 16))) for each in (one, other)]
    return np.corrcoef(small)[0, 1]


def run_examples(page):
    """What each command printed."""
    names, printed = {"__name__": "__main__"}, {}
    for language, text in examples(page):
        if language == "toml":
            Path(text.split()[1]).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(compile(text, str(page), "exec"), names)
        else:
            command = text.partition("\n")[0]
            result = CliRunner().invoke(main, shlex.split(command)[2:], catch_exceptions=False)
            assert result.exit_code == 0, result.output
            printed[command] = result.stdout
            check_output(page, text, result.stdout)
    return printed


@pytest.mark.parametrize(
    "page",
    [each for each in PAGES if examples(each) and each not in (README, TUTORIAL)],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(page)


def test_the_tutorial_and_the_readme_show_what_their_commands_give(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = run_examples(TUTORIAL)
    ((_, block),) = examples(README)
    check_output(README, block, printed[block.partition("\n")[0]])
    names = re.findall(r"\]\(images/(.*?)\)", TUTORIAL.read_text(encoding="utf-8"))
    for name in names:
        if UPDATE:
            shutil.copy(name, ROOT / "docs/images")
        assert likeness(name, ROOT / "docs/images" / name) > 0.8, name
    assert likeness(names[0], ROOT / "docs/images" / names[1]) < 0.8


def test_other_words_or_other_estimates_would_be_noticed():
    assert excerpt("a\nweight  0.31 [x]\nb\n", "...\nweight 0.3 [x]\n...\n").count("0.31")
    assert agree("0.33 in 900", "0.31 in 472") and not agree("0.5 in 472", "0.31 in 472")
    with pytest.raises(AssertionError):
        excerpt("clearly below 0.3\n", "clearly above 0.3\n")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_have_the_options_that_the_manual_gives_them(page):
    text = page.read_text(encoding="utf-8").replace("\\\n", " ")
    for line in re.findall(r"^ *sociallearn ((?!--).*)", text, re.M):
        words, command = shlex.split(line, comments=True), main
        while hasattr(command, "get_command"):
            command = command.get_command(None, words.pop(0))
        known = {name for each in command.params for name in each.opts + each.secondary_opts}
        assert {word for word in words if word.startswith("--")} <= known, line
