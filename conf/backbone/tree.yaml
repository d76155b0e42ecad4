title: Tree
model:
  _target_: sklearn.tree.DecisionTreeClassifier
  max_depth: 10
