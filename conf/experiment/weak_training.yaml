# @package _global_
# Base models trained on weak labels alone, beside the same models trained on clean ones.
sweep:
  datasets: [adult, credit]
  backbones: [linear, mlp]
  methods: [none, wlmc, multicalibrator]
  vary:
    training: [clean, weak]
