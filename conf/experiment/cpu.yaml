# @package _global_
# All seven data sets on a laptop: subsamples of the tables, and every stored backbone.
sweep:
  datasets: [adult, credit, acsincome, hmda, meps, celeba, civilcomments]
  backbones: [logistic, tree, forest, naive_bayes, svm, mlp,
              resnet_stored, resnet_frozen_stored, resnet_fixed_stored,
              vit_stored, vit_frozen_stored, vit_fixed_stored,
              distilbert_stored, distilbert_frozen_stored, distilbert_fixed_stored,
              bert_frozen_stored, bert_fixed_stored]
dataset:
  acsincome: {rows: 80000}
  hmda: {rows: 50000}
