title: Noise that differs by group
figure: wlmc.pipeline.figures.studies.group_noise
simulate:
  _target_: wlmc.pipeline.studies.group_noise.simulate
  missed: 0.2
  extras: [0.0, 0.05, 0.1, 0.2, 0.3]
  correctors:
    WLMC: ${method.wlmc.corrector}
    Multicalibrator: ${method.multicalibrator.corrector}
  rows: 20000
  repeats: 20
