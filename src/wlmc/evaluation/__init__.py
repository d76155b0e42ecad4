"""How good are the decisions that scores lead to? Each group's metrics, and those of two scores.

rows → `cells` → `totals` → `metrics` → `limits` → `tables` → `result`
"""
