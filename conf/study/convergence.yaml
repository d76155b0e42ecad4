title: Error against sample size
figure: wlmc.pipeline.figures.studies.convergence
simulate:
  _target_: wlmc.pipeline.studies.convergence.simulate
  sizes: [500, 2000, 8000, 32000, 128000]
  repeats: 60
  regimes:
    Clean: ${regime.clean}
    Soft: ${regime.soft}
    Noisy: ${regime.noisy}
    PU: ${regime.pu}
    One-sample PU: ${regime.pu_one_sample}
    UU: ${regime.uu}
    Own matrix: ${regime.contaminated}
    Pconf: ${regime.pconf}
    Sconf: ${regime.sconf}
    SU: ${regime.su}
    DU: ${regime.du}
    SD: ${regime.sd}
    Pcomp: ${regime.pcomp}
