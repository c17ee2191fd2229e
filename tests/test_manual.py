"""The README and the manual: their examples run, and their links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OTHER_PAGES = [ROOT / "CHANGELOG.md", ROOT / "training" / "README.md"]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ capscore (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def run(arguments, folder, **variables):
    env = {**os.environ, "PYTHONUTF8": "1", **variables}
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=env, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, f"{arguments}\n{done.stderr}"
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run_and_print_what_is_shown(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    blocks = BLOCK.findall(page.read_text("utf-8"))
    if code := "\n".join(text for language, text in blocks if language == "python"):
        (tmp_path / "page.py").write_text(code, "utf-8")
        run(["page.py"], tmp_path)
    for text in (text for language, text in blocks if language == "console"):
        for command, shown in COMMAND.findall(text.replace("\\\n", "")):
            arguments = shlex.split(command, comments=True)
            printed = run(["-m", "capscore", *arguments], tmp_path).splitlines()
            for line in shown.splitlines():
                if line and "..." not in line:
                    assert line.rstrip() in map(str.rstrip, printed), command


@pytest.mark.parametrize("page", [*PAGES, *OTHER_PAGES], ids=lambda p: str(p.relative_to(ROOT)))
def test_links(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    broken = []
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", text):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        if not path.exists() or (anchor and anchor not in anchors(path)):
            broken.append(target)
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def as_published(text, folder):
    """What the release workflow makes of a README."""
    (folder / "README.md").write_text(text, "utf-8")
    run(
        [ROOT / ".github" / "absolute_links.py", "README.md"],
        folder,
        GITHUB_SERVER_URL="https://example.org",
        GITHUB_REPOSITORY="owner/name",
        GITHUB_REF_NAME="v1.2.3",
    )
    return (folder / "README.md").read_text("utf-8")


def test_the_published_readme_has_the_same_links_made_absolute(tmp_path):
    readme = PAGES[0].read_text("utf-8")
    published = as_published(readme, tmp_path)
    assert re.findall(r"\]\((?!https:)[^)]*", published) == []
    assert re.sub(r"https://example.org/owner/name/(blob|raw)/v1.2.3/", "", published) == readme


def test_only_relative_links_and_pictures_are_rewritten(tmp_path):
    kept = "[é](https://example.com/a) [b](#b) `c[0](d)`\n```python\ne[0](f)\n```\n"
    published = as_published(kept + "[`g`\nh](docs/i.md#j) [![k](l.svg)](m.md)\n", tmp_path)
    at = "https://example.org/owner/name"
    assert published == kept + (
        f"[`g`\nh]({at}/blob/v1.2.3/docs/i.md#j) "
        f"[![k]({at}/raw/v1.2.3/l.svg)]({at}/blob/v1.2.3/m.md)\n"
    )
