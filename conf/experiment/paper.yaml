# @package _global_
# Everything at full size, fine-tuned. It needs a GPU.
sweep:
  datasets: [adult, credit, acsincome, hmda, meps, celeba, civilcomments]
  backbones: [logistic, tree, forest, naive_bayes, svm, mlp, resnet, vit, distilbert, bert]
mode: finetune
backbone:
  resnet: {max_seeds: 3, pretrained: {batch_size: 128}}
  vit: {max_seeds: 3, pretrained: {batch_size: 128}}
  distilbert: {max_seeds: 3, pretrained: {batch_size: 128}}
  bert: {max_seeds: 3, pretrained: {batch_size: 128}}
