"""How good are the decisions that scores lead to? Each group's metrics, and those of two scores.

docs/methods/metrics.md gives the method. `performance` and `comparison` check the input.
`evaluator` runs the steps for one score, and `paired` for two:

1. `pooling` sums the rows in columns, within which every metric treats them alike.
2. `cells` takes those sums for a few groups at a time, as `chunking` divides them. `aucs` adds the
   pairs that AUC counts, from the rows' `ranking` or its `steps`.
3. `metrics` are formulas in the `totals` of positives and negatives, which carry their gradients.
4. `measuring` turns each formula into an estimate with limits, which `estimates` holds.
5. With several classes, `overall` adds up each class's results against the rest, by `row_terms`.
6. `tables` lays the estimates out for the result.

`ratios` divides groups' rates within each of the `partitions`, and `thresholds` joins the tables of
several thresholds. `withholding` marks what the audit shows to have no support. `prevalence` takes
the same steps for one metric, with no score.
"""
