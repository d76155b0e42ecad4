# @package _global_
# Two heads on each frozen backbone, on the rows and splits of finetuned.yaml. It made their stored scores.
sweep:
  datasets: [celeba, civilcomments]
  backbones: [resnet, resnet_fixed, vit, vit_fixed, distilbert, distilbert_fixed, bert, bert_fixed]
dataset:
  celeba: {rows: 10000, rotate_test: false, fixed_train: true}
  civilcomments: {rows: 15000, rotate_test: false, fixed_train: true}
backbone: # Smaller inputs, for speed.
  resnet: {pretrained: {image_size: 112}}
  vit: {pretrained: {image_size: 112}}
  distilbert: {pretrained: {max_tokens: 128}}
  bert: {pretrained: {max_tokens: 128}}
