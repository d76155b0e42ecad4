"""How good are the decisions that scores lead to? Each group's metrics, and those of two scores.

rows → `cells` → `totals` → `metrics` → `limits` → `estimates` → `tables` → `result`

Several classes take that path one at a time, and `overall` adds them up.
"""
