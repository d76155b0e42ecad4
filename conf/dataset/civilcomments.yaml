title: CivilComments
modality: text
reader: {_target_: wlmc.pipeline.datasets.media.civil_comments}
hub:
  path: pietrolesci/civilcomments-wilds
  name: raw
  revision: c227534cc0a34cf21db6a0bf0edd0f9050c8b305
input: comment_text
label: toxicity >= 0.5
rotate_test: true # So that every row of a subsample is judged once in five seeds.
reference: distilbert
scored: # The rows that the stored backbones scored. No text is needed.
  reader: {_target_: wlmc.pipeline.datasets.public.comment_labels}
  bundled: data/bundled/civilcomments
  unit: text
  labels_sha256: 29159336cbd3b39975dbea45878c58aed6c65f051edc5f7a9e4c565bf4c5156a
  train: 0.36
  test_seed: 0
  reference: distilbert_frozen_stored
groups: # Each column is the share of raters who saw that identity mentioned.
  male: male >= 0.5
  not male: male < 0.5
  female: female >= 0.5
  not female: female < 0.5
  LGBTQ: LGBTQ >= 0.5
  not LGBTQ: LGBTQ < 0.5
  christian: christian >= 0.5
  not christian: christian < 0.5
  muslim: muslim >= 0.5
  not muslim: muslim < 0.5
  other_religions: other_religions >= 0.5
  not other_religions: other_religions < 0.5
  black: black >= 0.5
  not black: black < 0.5
  white: white >= 0.5
  not white: white < 0.5
published: # By Hansen et al., in percent: all 448,000 rows, fine-tuned.
  distilbert: {accuracy: 91.43, ece: 2.90}
  distilbert_stored: ${.distilbert}
