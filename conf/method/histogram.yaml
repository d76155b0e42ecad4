title: Histogram
corrector: {_target_: wlmc.HistogramBinning, bins: 10}
main: false
audited: false
