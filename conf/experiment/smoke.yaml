# @package _global_
# Every stage on a few rows, in seconds. Its numbers mean nothing.
sweep:
  datasets: [adult]
  backbones: [naive_bayes, linear]
  regimes: [pu, pconf]
  seeds: [0]
dataset:
  adult: {rows: 3000}
evaluation: {draws: 200, resamples: 20}
error_curve: {sizes: [500, 2000], repeats: 5}
