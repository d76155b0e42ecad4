title: Uncorrected
