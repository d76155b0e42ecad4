title: ResNet-50
modality: image
scores: # From experiment=finetuned.
  celeba: data/bundled/scores/celeba/resnet/scores.parquet
