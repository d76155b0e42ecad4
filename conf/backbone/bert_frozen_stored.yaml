title: BERT, frozen
modality: text
head: tuned
scores: # From experiment=frozen.
  civilcomments: data/bundled/scores/civilcomments/bert_frozen/scores.parquet
