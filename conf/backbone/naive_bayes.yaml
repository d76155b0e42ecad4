title: Naive Bayes
model:
  _target_: sklearn.naive_bayes.GaussianNB
  # The default is Hansen et al.'s. On Adult's one-hot columns it is right for only half of the rows.
  var_smoothing: {by_dataset: {default: 1.0e-9, adult: 0.01}}
