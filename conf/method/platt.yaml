title: Platt
corrector: {_target_: wlmc.correction.scaling.PlattScaling}
