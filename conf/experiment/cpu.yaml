# @package _global_
# All seven data sets on a laptop: subsamples, and frozen backbones.
sweep:
  datasets: [adult, credit, acsincome, hmda, meps, celeba, civilcomments]
  backbones: [logistic, tree, forest, naive_bayes, svm, mlp,
              resnet, resnet_fixed, vit, vit_fixed, distilbert, distilbert_fixed, bert, bert_fixed]
dataset:
  acsincome: {rows: 80000}
  hmda: {rows: 50000}
  celeba: {rows: 10000}
  civilcomments: {rows: 15000}
backbone: # Smaller inputs, for speed.
  resnet: {pretrained: {image_size: 112}}
  vit: {pretrained: {image_size: 112}}
  distilbert: {pretrained: {max_tokens: 128}}
  bert: {pretrained: {max_tokens: 128}}
