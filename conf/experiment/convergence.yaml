# @package _global_
sweep:
  datasets: []
  studies: [convergence]
