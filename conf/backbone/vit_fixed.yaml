title: ViT, fixed epochs
modality: image
pretrained: ${backbone.vit.pretrained}
head: fixed_epochs
model: # It ends overconfident, and so stands in for fine-tuning.
  _target_: wlmc.pipeline.models.mlp.MLP
  hidden: [128]
  epochs: 10
  learning_rate: 0.001
  batch_size: 64
  early_stopping: false
standardize: true
learns_from_weights: true
