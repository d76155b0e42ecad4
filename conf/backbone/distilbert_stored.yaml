title: DistilBERT
modality: text
scores: # From experiment=finetuned.
  civilcomments: data/bundled/scores/civilcomments/distilbert/scores.parquet
