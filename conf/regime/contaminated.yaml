title: Own matrix
draw:
  _target_: wlmc.simulation.drawing.contaminated
  # The chances of yes, unsure and no, for a positive and for a negative.
  matrix: [[0.6, 0.1], [0.25, 0.3], [0.15, 0.6]]
