import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    """Python blocks, and TOML blocks whose first line is a comment with their file's name."""
    return re.findall(
        r"^```(python|toml(?=\n# \S+\.toml\n))\n(.*?)^```",
        page.read_text(encoding="utf-8"),
        re.S | re.M,
    )


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, text in examples(page):
        if language == "toml":
            Path(text.split()[1]).write_text(text, encoding="utf-8")
        else:
            exec(compile(text, str(page), "exec"), names)


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^):#]+)[)#]", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
