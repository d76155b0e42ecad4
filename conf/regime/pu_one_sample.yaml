title: One-sample PU
draw:
  _target_: wlmc.simulation.drawing.pu_one_sample
  label_frequency: 0.5
  told: label_frequency # Or prior.
