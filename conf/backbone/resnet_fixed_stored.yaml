title: ResNet-50, fixed epochs
modality: image
head: fixed_epochs
scores: # From experiment=frozen.
  celeba: data/bundled/scores/celeba/resnet_fixed/scores.parquet
