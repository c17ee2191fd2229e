"""Draw the README's speed chart from the first two tables of docs/performance.md."""

from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
WIDTH, LABELS, LONGEST, STEP = 890, 350, 340, 26


def rows() -> list[list[str]]:
    """Each job's name, the peer's time, ours, and the ratio."""
    blocks = (DOCS / "performance.md").read_text("utf-8").split("\n\n")
    found = []
    for table in [block for block in blocks if block.startswith("|")][:2]:
        header, _, *lines = (line.strip("| ").split(" | ") for line in table.splitlines())
        found += [[f"{header[0]}: {job}", *cells[:3]] for job, *cells in lines]
    return found


def main() -> None:
    jobs = rows()
    ratios = [float(job[3].strip("×").replace(",", "")) for job in jobs]
    height = STEP * len(jobs) + 48
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" '
        'font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">',
        f'<rect width="{WIDTH}" height="{height}" rx="8" fill="#fff"/>',
        f'<text x="{LABELS}" y="24" font-weight="600">Times faster than pycocoevalcap</text>',
    ]
    for place, ((job, theirs, ours, _), ratio) in enumerate(zip(jobs, ratios, strict=True)):
        top, length = 38 + STEP * place, round(LONGEST * ratio / max(ratios))
        parts += [
            f'<text x="{LABELS - 10}" y="{top + 14}" text-anchor="end">{escape(job)}</text>',
            f'<rect x="{LABELS}" y="{top}" width="{length}" height="18" rx="3" fill="#2563eb"/>',
            f'<text x="{LABELS + length + 8}" y="{top + 14}"><tspan font-weight="600">'
            f'{ratio:.0f}×</tspan><tspan dx="8" fill="#59636e">{theirs} → {ours}</tspan></text>',
        ]
    (DOCS / "images" / "speed.svg").write_text("\n".join([*parts, "</svg>\n"]), "utf-8")


if __name__ == "__main__":
    main()
