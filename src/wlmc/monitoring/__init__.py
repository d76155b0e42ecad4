"""Watch scores over time, with one alarm whose risk does not grow with the number of looks.

    rows → batches → those that are new → residuals → cells and units → bets → result

docs/monitoring-method.md has the argument for the guarantee.
"""
