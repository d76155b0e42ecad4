title: DistilBERT, fixed epochs
modality: text
pretrained: ${backbone.distilbert.pretrained}
head: fixed_epochs
model: ${backbone.vit_fixed.model}
standardize: true
learns_from_weights: true
