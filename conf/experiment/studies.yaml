# @package _global_
# All five studies, and the plain run, which the claims need.
sweep:
  studies: [convergence, price, wrong_matrix, group_noise, ablation]
