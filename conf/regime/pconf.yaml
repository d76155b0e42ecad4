title: Pconf
draw:
  _target_: wlmc.simulation.drawing.pconf
  floor: 1.0e-6 # On the teacher's confidence. The rows below it lose mass, however many there are.
needs_teacher: true
