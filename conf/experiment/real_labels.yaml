# @package _global_
# Cheap labels that nobody simulated, beside true ones. real_labels=diabetes needs no download.
sweep:
  datasets: []
  real_labels: [diabetes, judged_comments, product_pairs, cifar10, relevance]
