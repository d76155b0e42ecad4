title: Forest
model:
  _target_: sklearn.ensemble.RandomForestClassifier
  n_estimators: 100
  max_depth: {by_dataset: {default: 20, credit: 10}}
  min_samples_split: {by_dataset: {default: 10, credit: 5}}
