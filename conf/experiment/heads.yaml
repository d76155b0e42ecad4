# @package _global_
# The heads of frozen.yaml, from their stored scores, so that nothing is embedded.
sweep:
  datasets: [celeba, civilcomments]
  backbones: [resnet_frozen_stored, resnet_fixed_stored, vit_frozen_stored, vit_fixed_stored,
              distilbert_frozen_stored, distilbert_fixed_stored, bert_frozen_stored, bert_fixed_stored]
