"""The examples in the docs, each page in an empty folder."""

import re
import shlex
from pathlib import Path

import pytest

from tests.ledgers import ROOT

BLOCK = re.compile(r"^```(console|python|csv) ?(.*)\n([\s\S]*?)^```", re.M)
PAGES = {path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}


@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if BLOCK.search(text)])
def test_the_examples_do_what_they_show(page, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names, printed = {}, ""
    for kind, name, body in BLOCK.findall(PAGES[page]):
        if kind == "csv":
            Path(name).write_text(body, "utf-8")
        elif kind == "python":
            exec(body, names)
        for line in body.splitlines() if kind == "console" else ():
            if line.startswith("$ fpa-xl "):
                code, printed, problem = command(*shlex.split(line)[2:])
                assert code == 0, problem
            else:
                assert line.removesuffix("...") in printed


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", PAGES[page]):
        assert (ROOT / ("" if page == "README.md" else "docs") / target).exists()
        headings = re.findall(r"^#+ (.*)", PAGES.get(Path(target).name or page, ""), re.M)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]


def test_the_readme_lists_every_page():
    assert set(re.findall(r"^\| \[(\w+\.md)]", PAGES["README.md"], re.M)) == PAGES.keys() - {"README.md"}
