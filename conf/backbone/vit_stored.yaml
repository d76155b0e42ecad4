title: ViT
modality: image
scores: # From experiment=finetuned.
  celeba: data/bundled/scores/celeba/vit/scores.parquet
