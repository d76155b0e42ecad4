title: SD
draw:
  _target_: wlmc.simulation.drawing.sd
