"""Make the two tables of docs/example.md from the Adult census data.

The people and their incomes are real. The flags are simulated: half of the high incomes, at random.
"""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from wlmc.pipeline.datasets.public import adult

people = adult(Path(__file__).parents[1] / "data/bundled/adult")
rng = np.random.default_rng(0)
people = people.iloc[rng.permutation(len(people))]
high_income = people["income"] == ">50K"

# The model sees neither sex, race nor marital status, which does not make it right for them.
features = people[["age", "education_num", "hours"]]
model = LogisticRegression().fit(features[:10_000], high_income[:10_000])

table = people[["sex", "race", "marital_status"]].assign(
    score=model.predict_proba(features)[:, 1].round(4),
    flagged=(high_income & (rng.random(len(people)) < 0.5)).astype(int),
)
table[10_000:35_000].to_csv("scores.csv", index=False)
table[35_000:].to_csv("new.csv", index=False)
