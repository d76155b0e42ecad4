title: ViT, fixed epochs
modality: image
head: fixed_epochs
scores: # From experiment=frozen.
  celeba: data/bundled/scores/celeba/vit_fixed/scores.parquet
