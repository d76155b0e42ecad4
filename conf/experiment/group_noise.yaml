# @package _global_
sweep:
  datasets: []
  studies: [group_noise]
