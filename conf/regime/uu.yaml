title: UU
draw:
  _target_: wlmc.simulation.drawing.uu
  shares: [0.8, 0.2] # One for each sample.
