# @package _global_
# The paper's networks with every weight trained, at sizes that a CPU can manage in about six hours.
# It made the stored scores that the plain run reads.
sweep:
  datasets: [celeba, civilcomments]
  backbones: [resnet, vit, distilbert]
mode: finetune
dataset: # Each network is trained once. Seeds redraw the other splits, and the weak views.
  celeba: {rows: 10000, rotate_test: false, fixed_train: true}
  civilcomments: {rows: 15000, rotate_test: false, fixed_train: true}
backbone: # As in the paper, each is trained for a fixed number of epochs.
  resnet:
    pretrained: {image_size: 112}
    finetune: &fixed_epochs
      epochs: 10
      early_stopping: false
      validation_rows: 500
      checkpoint_steps: 50
      keep_weights: true
  vit:
    pretrained: {image_size: 112}
    finetune: {<<: *fixed_epochs, epochs: 5}
  distilbert:
    pretrained: {max_tokens: 128}
    finetune: {<<: *fixed_epochs, epochs: 3}
