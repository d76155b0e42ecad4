# @package _global_
# Semi-synthetic: the plain run's real scores and groups, with labels drawn from a fitted chance.
sweep:
  methods: [wlmc, multicalibrator, platt, temperature, wlmc_clean]
known_truth:
  audits: 10 # Of samples as large as the test split, for each seed, before and after WLMC.
  calibration_rows: # Each list has our split's size, and ends at that of the full data set.
    by_dataset:
      default: [500, 2000, 8000, 32000]
      adult: [700, 2900, 11722]
      credit: [450, 1800, 7200]
      celeba: [600, 2400, 10800, 48624]
      civilcomments: [900, 3600, 19700, 107520]
