title: Histogram
corrector: {_target_: wlmc.correction.scaling.HistogramBinning, bins: 10}
