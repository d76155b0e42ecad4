title: Uneven noise
draw: # Noisy labels that miss more of one group's positives.
  _target_: wlmc.simulation.drawing.uneven_noise
  group: {by_dataset: {adult: women, credit: female}} # Elsewhere, the first group.
  extra_missed: 0.2
  false_positive_rate: 0.1
  false_negative_rate: 0.2
  told: pooled_rates # Or own_rates.
