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
  datasets: [adult, credit, celeba, civilcomments]
  backbones: [logistic, tree, forest, naive_bayes, svm, mlp, resnet_stored, vit_stored, distilbert_stored]
  regimes: [pu, uu, pconf] # Simulated labels say that their errors are even: variation 1.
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
  seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
  studies: []
  real_labels: []
  vary: {} # Any other setting, as in sweep.vary.regime.uu.draw.shares=[[0.8,0.2],[0.6,0.4]]

shared: {} # Values that several settings follow, as ${shared.error}, so that they vary together.

source: bundled # Or download. A data set that is not bundled is always downloaded.
training: clean # Or weak: base models learn from the weak labels alone.
mode: frozen # Or finetune, for the pretrained backbones. Stored ones are never trained.

splits: {train: 0.36, calibration: 0.24, validation: 0.2, test: 0.2}
test_seed: 0 # Fixes the test splits. Seeds reshuffle the other rows.
min_group_share: 0.005

# Gives each row a confidence, in the regimes that need one. Each base model has its own teacher: a
# logistic fit on the groups, a curve in that model's logit, and the data set's reference score.
teacher:
  sees_score: true # False breaks Pconf's assumption, as in experiment/blind_teacher.yaml.
  knots: 6 # Of the curve, at the quantiles of the logit.
  folds: 5 # It is cross-fitted on the calibration and validation rows.

evaluation:
  bins: 10
  draws: 500 # Gaussian draws behind each interval.
  resamples: 100 # Of the test rows, for the claims.

selection: mc # Or brier: what chooses a method on weak validation data, in Figure 4.

annotators: null # See experiment/annotators.yaml. It takes the place of the regimes.
known_truth: null # See experiment/known_truth.yaml. It takes the place of the real labels.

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
