title: ResNet-50, fixed epochs
modality: image
pretrained: ${backbone.resnet.pretrained}
head: fixed_epochs
model: ${backbone.vit_fixed.model}
standardize: true
learns_from_weights: true
