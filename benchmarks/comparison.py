"""The corrector benchmark's table, its figure, and the cases that a peer wins."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.output import RESULTS, publish
from wlmc.pipeline.figures.canvas import canvas, legend, panels, plain_log, styles

PEERS = ("WLMC", "MCGrad", "HKRR")
METRICS = {"mc": "MC", "squared_error": "squared error"}
CELL = ["kind", "case", "setting", "regime"]
#: The method was designed while looking at these, on other seeds.
DESIGNED_ON = ("none", "group", "score_and_group", "two_way", "three_way")


def scopes(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    # Where there is no fault, a ratio would be 0 over 0.
    worlds, tables = (
        table.query("kind == 'world' and case != 'none'"),
        table.query("kind == 'table'"),
    )
    yield "All worlds", worlds
    # Its exact confidences make Pconf far easier than the rest, which flatters the mean.
    harder = worlds[worlds["regime"] != "pconf"]
    yield "  without pconf", harder
    yield "  of those, designed on", harder[harder["case"].isin(DESIGNED_ON)]
    yield "  of those, not designed on", harder[~harder["case"].isin(DESIGNED_ON)]
    for column in ("case", "regime"):
        yield from ((f"  {name}", part) for name, part in worlds.groupby(column, sort=False))
    yield "All real tables", tables
    for column in ("case", "setting"):
        yield from ((f"  {name}", part) for name, part in tables.groupby(column, sort=False))


def ratio(runs: pd.DataFrame, metric: str, peer: str) -> tuple[float, float, float] | None:
    """A geometric mean with its 95% interval. Runs that share a world or a split count as one."""
    values = runs.pivot_table(metric, [*CELL, "seed"], "method")
    if peer not in values:
        return None
    logs = (
        np.log(values["Multicalibrator"] / values[peer]).dropna().groupby(["case", "seed"]).mean()
    )
    margin = stats.t.ppf(0.975, len(logs) - 1) * logs.sem()
    return tuple(np.exp(logs.mean() + np.array([0, -margin, margin])))


def shown(found: tuple[float, float, float] | None) -> str:
    if found is None:
        return ""
    digits = 3 if 0.95 < found[0] < 1.05 else 2
    middle, low, high = (f"{value:.{digits}f}" for value in found)
    return middle if np.isnan(found[1]) else f"{middle} ({low}–{high})"


def summary(table: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for scope, runs in scopes(table):
        row = {"problems": scope.strip() if scope[0] == " " else f"**{scope}**"}
        row |= {
            f"{name} / {p}": shown(ratio(runs, m, p)) for m, name in METRICS.items() for p in PEERS
        }
        ours = runs[runs["method"] == "Multicalibrator"]
        means = {"our MC": ours["mc"].mean(), "noise floor": ours["noise_floor"].mean()}
        rows.append(row | {k: "" if np.isnan(v) else f"{v:.4f}" for k, v in means.items()})
    return pd.DataFrame(rows)


def peer_wins(table: pd.DataFrame) -> pd.DataFrame:
    """Every case in which a peer's mean over seeds is below ours."""
    rows = []
    for (metric, name), peer in ((metric, peer) for metric in METRICS.items() for peer in PEERS):
        values = table.pivot_table(metric, [*CELL, "seed"], "method")[["Multicalibrator", peer]]
        for cell, (ours, theirs) in values.dropna().groupby(CELL).mean().iterrows():
            if theirs < ours:
                about = dict(zip(CELL, cell, strict=True)) | {"peer": peer, "measure": name}
                rows.append(about | {"ours": f"{ours:.5f}", "theirs": f"{theirs:.5f}"})
    return pd.DataFrame(rows).sort_values(CELL, ascending=[False, True, True, True])


def draw(table: pd.DataFrame) -> None:
    named, looks = list(scopes(table)), styles(PEERS)
    with canvas(
        RESULTS / "correctors", "Multicalibrator over each peer (left of 1 is better)"
    ) as figure:
        axes = panels(figure, 1, 2, (4, 0.27 * len(named)), sharey=True)[0]
        for ax, metric in zip(axes, METRICS, strict=True):
            for offset, peer in zip((-0.22, 0, 0.22), PEERS, strict=True):
                for row, (_, runs) in enumerate(named):
                    if found := ratio(runs, metric, peer):
                        ax.hlines(row + offset, *found[1:], color=looks[peer]["color"], linewidth=1)
                        ax.plot(found[0], row + offset, linestyle="", label=peer, **looks[peer])
            ax.axvline(1, color="black", linewidth=0.8)
            plain_log(ax.xaxis)
            ax.set_xlim(0.01, 3)  # Pconf's ratios can be lower still, and are in the table.
        axes[0].set_yticks(range(len(named)), [scope.strip() for scope, _ in named])
        for label in axes[0].get_yticklabels():
            label.set_fontweight("bold" if label.get_text().startswith("All") else "normal")
        axes[0].set(xlabel="Ratio of MC", ylim=(len(named) - 0.5, -0.5))
        axes[1].set_xlabel("Ratio of squared error (on tables, Brier score)")
        legend(figure)


def publish_all(table: pd.DataFrame) -> None:
    publish("correctors", summary(table))
    publish("peer_wins", peer_wins(table))
    draw(table)
