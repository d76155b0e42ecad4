title: PU
draw:
  _target_: wlmc.simulation.drawing.pu
