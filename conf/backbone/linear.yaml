title: Linear
model:
  _target_: wlmc.pipeline.models.linear.Linear
  penalties: [1.0, 0.1, 0.01, 0.001, 0.0001]
learns_from_weights: true
