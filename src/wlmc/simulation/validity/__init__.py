"""The validity grid: every entry point, crossed with every regime and design.

    `cases` chooses what to run → `samples` draws it from a `world` → `checks` judges each result
    against the truth → `cells` repeats that, and says whether the case holds.

To add a feature, give it a line in `checks.CHECKS`, `regimes.REGIMES` or `cases.SETTINGS`.
`uneven` has the regimes whose errors vary.
"""
