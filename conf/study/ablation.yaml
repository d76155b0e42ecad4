title: Which parts of WLMC matter
figure: wlmc.pipeline.figures.studies.ablation
simulate:
  _target_: wlmc.pipeline.studies.ablation.simulate
  regimes:
    PU: ${regime.pu}
    UU: ${regime.uu}
    Noisy: ${regime.noisy}
  corrector: ${method.wlmc.corrector}
  variants:
    Parts:
      rewrite and groups: {}
      rewrite, no groups: {groups: false}
      groups, no rewrite: {rewrite: false}
      neither: {rewrite: false, groups: false}
    Witnesses:
      equal-width bins: {}
      quantile bins: {witnesses: {_target_: wlmc.QuantileBins}}
      thresholds: {witnesses: {_target_: wlmc.Thresholds}}
      smooth: {witnesses: {_target_: wlmc.Smooth}}
    Step and stopping:
      adaptive, stopped early: {}
      adaptive, not stopped: {early_stopping: false}
      step 0.05, stopped early: {step: 0.05, tolerance: 0.005}
      step 0.05, not stopped: {step: 0.05, tolerance: 0.005, early_stopping: false}
  rows: 20000
  repeats: 10
