title: Temperature
corrector: {_target_: wlmc.TemperatureScaling}
audited: false
