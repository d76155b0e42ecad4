title: The price of weak labels
figure: wlmc.pipeline.figures.studies.price
simulate:
  _target_: wlmc.pipeline.studies.price.simulate
  share_gaps: [0.2, 0.4, 0.6, 0.8] # The shares are 0.5 ± half the gap.
  label_frequencies: [0.1, 0.2, 0.5, 0.8]
  correctors:
    WLMC: ${method.wlmc.corrector}
    Multicalibrator: ${method.multicalibrator.corrector}
  rows: 32000
  clean_sizes: [500, 2000, 8000, 32000, 64000]
  repeats: 16
  audit_repeats: 200
