"""Write two pages of docs/ and the README's findings, from their templates and from results/."""

import json
import re
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from wlmc.errors import InputError

#: The part of the README that is generated.
FINDINGS = re.compile(r"(?<=<!-- findings -->\n).*?(?=<!-- end -->)", re.DOTALL)
PAGES = ("reproduction.md", "real-labels.md")


class Results:
    """The folders of results/, as a template reads them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.all = [file.parent.name for file in folder.glob("*/provenance.json")]

    def ran(self, experiment: str) -> bool:
        return experiment in self.all

    def commit(self, experiment: str) -> str:
        made = json.loads((self.folder / experiment / "provenance.json").read_bytes())
        return f"`{str(made['commit'])[:7]}`" + ", edited" * bool(made["uncommitted_changes"])

    def rows(self, table: str, /, **where: Any) -> pd.DataFrame:
        """Of a table such as ``default/base_models``, with these values."""
        found = pd.read_csv(self.folder / f"{table}.csv")
        return found[(found[list(where)] == pd.Series(where)).all(axis=1)]

    def row(self, table: str, /, **where: Any) -> pd.Series:
        found = self.rows(table, **where)
        if len(found) != 1:
            raise InputError(f"results/{table}.csv", f"has {len(found)} rows with {where}, not 1")
        return found.iloc[0]


def given(condition: bool) -> str:
    """Guards a sentence that says in words what the results show."""
    if not condition:
        raise ValueError("The results no longer bear out this sentence. Rewrite it.")
    return ""


def percent(share: float, decimals: int = 1) -> str:
    return f"{100 * share:.{decimals}f}%"


def interval(row: pd.Series, column: str = "estimate") -> str:
    low, high = ("low", "high") if column == "estimate" else (f"{column}_low", f"{column}_high")
    return f"{row[column]:.2f} ({row[low]:.2f} to {row[high]:.2f})".replace("-", "−")


def rendered(root: Path) -> dict[Path, str]:
    """Each page, with the text that it should have."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(root / "docs/templates"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"percent": percent, "interval": interval}
    templates.globals |= {"results": Results(root / "results"), "given": given}
    findings = templates.get_template("findings.md.j2").render()
    readme, places = FINDINGS.subn(lambda _: findings, (root / "README.md").read_text("utf-8"))
    if places != 1:
        raise InputError("README.md", "needs the lines <!-- findings --> and <!-- end -->, once")
    pages = {root / "docs" / name: templates.get_template(f"{name}.j2").render() for name in PAGES}
    return {root / "README.md": readme} | pages


def run(root: Path) -> None:
    for page, text in rendered(root).items():
        page.write_text(text, encoding="utf-8")
