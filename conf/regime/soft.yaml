title: Soft
draw:
  _target_: wlmc.simulation.drawing.soft
needs_teacher: true
