title: Platt
corrector: {_target_: wlmc.PlattScaling}
audited: false
