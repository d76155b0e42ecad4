title: Temperature
corrector: {_target_: wlmc.correction.scaling.TemperatureScaling}
