title: Boosted trees # The tables' reference score, which teachers read.
model:
  _target_: sklearn.ensemble.HistGradientBoostingClassifier
  max_leaf_nodes: 12
  min_samples_leaf: 40
  l2_regularization: 1.0
  early_stopping: true
