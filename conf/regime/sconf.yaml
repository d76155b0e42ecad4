title: Sconf
draw:
  _target_: wlmc.simulation.drawing.sconf
needs_teacher: true
