# @package _global_
# A broken assumption: Pconf's confidences come from a teacher that is blind to the audited score.
sweep:
  datasets: [celeba, civilcomments]
  backbones: [resnet_stored, vit_stored, distilbert_stored]
  regimes: [pconf]
  methods: [wlmc, multicalibrator, multicalibrator_varying]
  vary:
    teacher: {sees_score: [true, false]}
