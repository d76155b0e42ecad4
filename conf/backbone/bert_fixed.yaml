title: BERT, fixed epochs
modality: text
pretrained: ${backbone.bert.pretrained}
head: fixed_epochs
model: ${backbone.vit_fixed.model}
standardize: true
learns_from_weights: true
