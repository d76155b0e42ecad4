import numpy as np
import pandas as pd
from support import code_blocks


def test_the_guides_commands_lead_to_a_better_score(wlmc_command):
    rng, rows = np.random.default_rng(0), 8000
    region, score = rng.choice(["north", "south"], rows), rng.uniform(0.4, 0.7, rows)
    chance = score - 0.25
    truth = rng.random(rows) < chance
    table = pd.DataFrame({"p": score, "region": region, "age": rng.integers(20, 80, rows)})
    table = table.assign(outcome=truth & (rng.random(rows) < 0.8), truth=truth.astype(int))
    table[: rows // 2].to_csv("table.csv", index=False)
    table[rows // 2 :].to_csv("new.csv", index=False)

    verdicts = []
    for line in "".join(code_blocks("docs/guide.md", "sh")).replace("\\\n", "").splitlines():
        printed = wlmc_command(line.removeprefix("wlmc ")).output
        if line.startswith("wlmc choose"):
            chosen = pd.read_excel(path := line.split()[-1], engine="calamine")
            chosen["checked"] = chosen["truth"].where(chosen["chosen"] == 1)
            chosen.to_excel(path, index=False)
        elif line.startswith(("wlmc audit", "wlmc compare")):
            verdicts.append(" ".join(printed.split()[:3]))
    assert verdicts == [*["The scores are"] * 3, "No fault found", "calibrated is better"]
    assert np.abs(pd.read_csv("corrected.csv")["calibrated"] - chance[rows // 2 :]).mean() < 0.05
