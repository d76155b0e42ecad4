title: SU
draw:
  _target_: wlmc.simulation.drawing.su
