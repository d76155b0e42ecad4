title: DistilBERT, frozen
modality: text
head: tuned
scores: # From experiment=frozen.
  civilcomments: data/bundled/scores/civilcomments/distilbert_frozen/scores.parquet
