title: Error against sample size
figure: wlmc.pipeline.figures.studies.convergence
simulate:
  _target_: wlmc.pipeline.studies.convergence.simulate
  sizes: [500, 2000, 8000, 32000, 128000]
  repeats: 60
  regimes:
    Clean: ${regime.clean.draw}
    Soft: ${regime.soft.draw}
    Noisy: ${regime.noisy.draw}
    PU: ${regime.pu.draw}
    One-sample PU: ${regime.pu_one_sample.draw}
    UU: ${regime.uu.draw}
    Own matrix: ${regime.contaminated.draw}
    Pconf: ${regime.pconf.draw}
    Sconf: ${regime.sconf.draw}
    SU: ${regime.su.draw}
    DU: ${regime.du.draw}
    SD: ${regime.sd.draw}
    Pcomp: ${regime.pcomp.draw}
