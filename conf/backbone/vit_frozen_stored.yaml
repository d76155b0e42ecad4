title: ViT, frozen
modality: image
head: tuned
scores: # From experiment=frozen.
  celeba: data/bundled/scores/celeba/vit_frozen/scores.parquet
