# Every choice of the protocol is here or in the folders beside this file. They are our
# reconstruction: we do not have the paper's own settings.
defaults:
  - schema
  - options # dataset/adult.yaml is dataset.adult, and so on: one sweep can use many of a group.
  - _self_
  - experiment: default

name: null # Of the folders in results/ and figures/. By default it follows from the overrides.

# What runs. On the command line, dataset=adult or dataset=[adult,credit] sets the first, and so on.
sweep:
  datasets: [adult, credit]
  backbones: [logistic, tree, forest, naive_bayes, svm, mlp]
  regimes: [pu, uu, pconf]
  methods:
    - none
    - wlmc
    - multicalibrator
    - multicalibrator_no_groups
    - platt
    - temperature
    - histogram
    - wlmc_clean
    - wlmc_face_value
  seeds: [0, 1, 2, 3, 4]
  studies: []
  real_labels: []
  vary: {} # Any other setting, as in sweep.vary.regime.uu.draw.shares=[[0.8,0.2],[0.6,0.4]]

shared: {} # Values that several settings follow, as ${shared.error}, so that they vary together.

source: bundled # Or download. A data set that is not bundled is always downloaded.
training: clean # Or weak: base models learn from the weak labels alone.
mode: frozen # Or finetune, for the pretrained backbones.

splits: {train: 0.36, calibration: 0.24, validation: 0.2, test: 0.2}
test_seed: 0 # Fixes the test split. Seeds reshuffle the other rows.
min_group_share: 0.005

# Gives each row a confidence, in the regimes that need one.
teacher:
  model:
    _target_: sklearn.ensemble.HistGradientBoostingClassifier
    max_leaf_nodes: 12
    min_samples_leaf: 40
    l2_regularization: 1.0
    early_stopping: true
  folds: 3
  # For images and texts it is this head, on the groups and all the sweep's backbones' features.
  head:
    _target_: sklearn.model_selection.GridSearchCV
    estimator: {_target_: sklearn.linear_model.LogisticRegression, max_iter: 1000}
    param_grid: {C: [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1]}
    scoring: neg_log_loss
    cv: 3

evaluation:
  bins: 10
  draws: 500 # Gaussian draws behind each interval.
  resamples: 100 # Of the test rows, for the claims.

selection: mc # Or brier: what chooses a method on weak validation data, in Figure 4.

annotators: null # See experiment/annotators.yaml. It takes the place of the regimes.

# The right half of Figure 1, on a synthetic population.
error_curve: {sizes: [500, 2000, 8000, 32000], repeats: 60}

# What is done with each table of real labels.
label_trials:
  seed: 0
  budget: 300 # Gold labels.
  other_budgets: [50, 100, 1000] # For the audits of the score that was trained on cheap labels.
  rows: 5000 # In each audited sample.
  samples: {faultless: 200, cheap: 100, gold: 40} # For each score.
  class_samples: {faultless: 50, cheap: 16, gold: 8} # With several classes, whose audits cost more.
  halvings: 15 # Corrections are fitted to a random half of the table, this many times.
