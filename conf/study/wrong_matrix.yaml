title: WLMC with a wrong contamination matrix
figure: wlmc.pipeline.figures.studies.wrong_matrix
simulate:
  _target_: wlmc.pipeline.studies.wrong_matrix.simulate
  cases:
    PU prior: {regime: "${regime.pu}", parameter: prior}
    UU first share: {regime: "${regime.uu}", parameter: "shares[0]"}
    Noisy miss rate: {regime: "${regime.noisy}", parameter: false_negative_rate}
  errors: [-0.15, -0.1, -0.05, 0.0, 0.05, 0.1, 0.15]
  corrector: ${method.wlmc.corrector}
  rows: 20000
  repeats: 5
  doubt: 0.15 # The largest error that the auditor thinks possible.
