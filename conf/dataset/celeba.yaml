title: CelebA
modality: image
reader: {_target_: wlmc.pipeline.datasets.media.celeba}
hub:
  path: flwrlabs/celeba
  name: img_align+identity+attr
  revision: 2d738f56e0e7f925ea36ae7c808ea925264aacec
input: image
label: Blond_Hair
rotate_test: true # So that every row of a subsample is judged once in five seeds.
reference: vit
scored: # The rows that the stored backbones scored: the first 10,000. No image is needed.
  reader: {_target_: wlmc.pipeline.datasets.public.celeba_attributes, rows: 10000}
  folder: data/local/celeba # The attributes may not be bundled. Put list_attr_celeba.txt here.
  labels_sha256: 4c11b64a8f5f826604883afc628777097713560b974dcbcc2fd21b242c905611
  train: 0.36
  test_seed: 0
  reference: vit_frozen_stored
groups:
  Male: Male
  not Male: not Male
  Arched_Eyebrows: Arched_Eyebrows
  Bangs: Bangs
  Big_Lips: Big_Lips
  Chubby: Chubby
  Double_Chin: Double_Chin
  Eyeglasses: Eyeglasses
  High_Cheekbones: High_Cheekbones
  Mouth_Slightly_Open: Mouth_Slightly_Open
  Oval_Face: Oval_Face
  Pale_Skin: Pale_Skin
  Receding_Hairline: Receding_Hairline
  Smiling: Smiling
  Straight_Hair: Straight_Hair
  Wavy_Hair: Wavy_Hair
  Wearing_Hat: Wearing_Hat
  Young: Young
published: # By Hansen et al., in percent: all 202,599 rows, with every layer trained.
  resnet: {accuracy: 93.00, ece: 2.21}
  vit: {accuracy: 91.68, ece: 2.39}
  resnet_stored: ${.resnet}
  vit_stored: ${.vit}
