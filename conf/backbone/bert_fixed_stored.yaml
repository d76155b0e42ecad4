title: BERT, fixed epochs
modality: text
head: fixed_epochs
scores: # From experiment=frozen.
  civilcomments: data/bundled/scores/civilcomments/bert_fixed/scores.parquet
