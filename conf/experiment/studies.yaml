# @package _global_
# All five studies.
sweep:
  datasets: []
  studies: [convergence, price, wrong_matrix, group_noise, ablation]
