title: Noisy
draw:
  _target_: wlmc.simulation.drawing.noisy
  false_positive_rate: 0.1
  false_negative_rate: 0.3
