title: Pcomp
draw:
  _target_: wlmc.simulation.drawing.pcomp
