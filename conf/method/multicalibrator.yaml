title: Multicalibrator
corrector: {_target_: wlmc.correction.multicalibrator.Multicalibrator}
