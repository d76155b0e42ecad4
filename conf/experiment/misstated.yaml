# @package _global_
# A wrong contamination matrix on Adult and Credit: one assumed number is off by shared.error.
sweep:
  datasets: [adult, credit]
  backbones: [logistic, tree, naive_bayes] # Next to no fault, a small one, and a gross one.
  regimes: [pu, uu, noisy]
  methods: [wlmc, multicalibrator]
  vary:
    shared: {error: [-0.1, -0.05, 0.0, 0.05, 0.1]}
shared: {error: 0.0}
regime:
  pu:
    title: PU's prior
    misstate: {prior: "${shared.error}"}
  uu:
    title: UU's first share
    misstate: {shares: {0: "${shared.error}"}}
  noisy:
    title: The miss rate
    misstate: {false_negative_rate: "${shared.error}"}
