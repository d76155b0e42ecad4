title: DistilBERT
modality: text
pretrained:
  name: distilbert/distilbert-base-uncased
  revision: 12040accade4e8a0f71eabdb258fecc2e7e948be
  batch_size: 16
  max_tokens: 300
head: tuned
model: # The head on frozen features.
  _target_: wlmc.pipeline.models.linear.Linear
  penalties: [10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001]
standardize: true
learns_from_weights: true
finetune: {epochs: 10, batch_size: 16, learning_rate: 1.0e-5, weight_decay: 0.01}
