title: DistilBERT, fixed epochs
modality: text
head: fixed_epochs
scores: # From experiment=frozen.
  civilcomments: data/bundled/scores/civilcomments/distilbert_fixed/scores.parquet
