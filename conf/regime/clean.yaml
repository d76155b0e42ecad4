title: Clean
draw:
  _target_: wlmc.simulation.drawing.clean
