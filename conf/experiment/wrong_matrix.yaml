# @package _global_
sweep:
  datasets: []
  studies: [wrong_matrix]
