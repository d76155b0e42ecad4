title: ResNet-50, frozen
modality: image
head: tuned
scores: # From experiment=frozen.
  celeba: data/bundled/scores/celeba/resnet_frozen/scores.parquet
