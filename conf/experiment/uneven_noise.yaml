# @package _global_
# Noise that differs by group, on Adult and Credit: the labels miss more of the women's positives.
sweep:
  datasets: [adult, credit]
  backbones: [logistic, tree, naive_bayes] # Next to no fault, a small one, and a gross one.
  regimes: [uneven_noise]
  methods: [wlmc, multicalibrator, multicalibrator_varying]
  vary:
    regime:
      uneven_noise:
        draw:
          extra_missed: [0.0, 0.2, 0.4]
          told: [pooled_rates, own_rates]
