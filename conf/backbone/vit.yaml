title: ViT
modality: image
pretrained:
  name: google/vit-base-patch16-224
  revision: 3f49326eb077187dfe1c2a2bb15fbd74e6ab91e3
  batch_size: 16
  image_size: 224
head: tuned
model: # The head on frozen features.
  _target_: wlmc.pipeline.models.linear.Linear
  penalties: [10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001]
standardize: true
learns_from_weights: true
finetune: {epochs: 10, batch_size: 64, learning_rate: 1.0e-4, weight_decay: 0.01}
