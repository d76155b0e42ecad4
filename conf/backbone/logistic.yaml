title: Logistic
model:
  _target_: sklearn.linear_model.LogisticRegression
  C: {by_dataset: {default: 1.0, credit: 4.0, hmda: 4.0, acsincome: 0.4, meps: 0.4}}
  max_iter: 1000
