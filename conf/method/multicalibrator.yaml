title: Multicalibrator
corrector: {_target_: wlmc.Multicalibrator}
main: false
