# @package _global_
# Everything at full size, fine-tuned. It needs a GPU.
sweep:
  datasets: [adult, credit, acsincome, hmda, meps, celeba, civilcomments]
  backbones: [logistic, tree, forest, naive_bayes, svm, mlp, resnet, vit, distilbert, bert]
  seeds: [0, 1, 2, 3, 4]
mode: finetune
dataset: # In full, they have test rows enough.
  celeba: {rotate_test: false}
  civilcomments: {rotate_test: false}
backbone: # As in the paper, each is trained for a fixed number of epochs.
  resnet: {max_seeds: 3, pretrained: {batch_size: 128}, finetune: {early_stopping: false}}
  vit: {max_seeds: 3, pretrained: {batch_size: 128}, finetune: {early_stopping: false}}
  distilbert: {max_seeds: 3, pretrained: {batch_size: 128}, finetune: {early_stopping: false}}
  bert: {max_seeds: 3, pretrained: {batch_size: 128}, finetune: {early_stopping: false}}
