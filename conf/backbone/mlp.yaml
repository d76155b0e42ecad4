title: MLP
model:
  _target_: wlmc.pipeline.models.mlp.MLP
  hidden: [128, 256, 128]
  epochs: 5
  learning_rate: 0.01
  batch_size: 128
learns_from_weights: true
