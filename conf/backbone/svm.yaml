title: SVM
# The hinge loss gives no probability, so the score is the hard 0/1 prediction.
model:
  _target_: sklearn.linear_model.SGDClassifier
  loss: hinge
  alpha: {by_dataset: {default: 0.0001, credit: 0.01}}
standardize: true
