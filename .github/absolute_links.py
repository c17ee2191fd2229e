"""Point a Markdown file's relative links at the repository and the tag that a workflow runs for.

PyPI shows the README without the files beside it. Run this before building, on a file at the root
of the repository, which it rewrites in place:

    python .github/absolute_links.py README.md
"""

import os
import re
import sys
from pathlib import Path
from urllib.parse import quote, urlsplit

# Code is matched too, so that what looks like a link inside it is passed over.
_CODE_OR_LINK = re.compile(
    r"```.*?```|`[^`\n]*`|(?P<opening>!\[[^\]]*\]\(|\]\()(?P<target>[^)\s]+)", re.DOTALL
)


def with_absolute_links(text: str, repository: str, tag: str) -> str:
    """`repository` is the address of the repository's front page."""

    def rewrite(found: re.Match[str]) -> str:
        opening, target = found["opening"], found["target"]
        if target is None or target.startswith("#") or urlsplit(target).scheme:
            return found[0]
        # A picture needs the file itself, and a link the page that shows it.
        view = "raw" if opening.startswith("!") else "blob"
        return f"{opening}{repository}/{view}/{quote(tag)}/{target}"

    return _CODE_OR_LINK.sub(rewrite, text)


def main(path: Path) -> None:
    repository = f"{os.environ['GITHUB_SERVER_URL']}/{os.environ['GITHUB_REPOSITORY']}"
    text = with_absolute_links(path.read_text("utf-8"), repository, os.environ["GITHUB_REF_NAME"])
    path.write_text(text, "utf-8", newline="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
