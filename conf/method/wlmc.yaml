title: WLMC
corrector:
  _target_: wlmc.WLMC
  witnesses: {_target_: wlmc.Bins, count: 10}
  step: adaptive # Or a number.
  tolerance: 0.001
  max_rounds: 200
  early_stopping: true
