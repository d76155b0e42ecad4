title: DU
draw:
  _target_: wlmc.simulation.drawing.du
