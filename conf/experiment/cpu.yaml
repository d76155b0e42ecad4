# @package _global_
# All seven data sets on a laptop: subsamples, and frozen backbones.
sweep:
  datasets: [adult, credit, acsincome, hmda, meps, celeba, civilcomments]
  backbones: [logistic, tree, forest, naive_bayes, svm, mlp, resnet, vit, distilbert, bert]
  seeds: [0, 1, 2]
dataset:
  acsincome: {rows: 80000}
  hmda: {rows: 50000}
  celeba: {rows: 5000}
  civilcomments: {rows: 5000}
backbone: # Smaller inputs, for speed.
  resnet: {pretrained: {image_size: 112}}
  vit: {pretrained: {image_size: 112}}
  distilbert: {pretrained: {max_tokens: 128}}
  bert: {pretrained: {max_tokens: 128}}
