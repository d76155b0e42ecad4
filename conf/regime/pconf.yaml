title: Pconf
draw:
  _target_: wlmc.simulation.drawing.pconf
  floor: 0.01 # On the teacher's confidence. A higher one biases the audit.
needs_teacher: true
