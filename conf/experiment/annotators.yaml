# @package _global_
# Table 2 of Hanada and Futami (arXiv 2610.19543), with Multicalibrator added.
sweep:
  datasets: [credit, acsincome, hmda, meps]
  regimes: [clean] # Unused: the votes below are the labels.
  backbones: [logistic, tree, forest, naive_bayes, svm, mlp]
  methods: [temperature, platt, histogram, multicalibrator]
  seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
dataset:
  credit: {rotate_test: false}
  acsincome: {rows: 80000}
  hmda: {rows: 50000}

annotators:
  counts: [2, 3, 4] # A panel of K takes the first K of a line below.
  rates: # Each annotator's false-positive and false-negative rate.
    symmetric: [[0.05, 0.05], [0.10, 0.10], [0.15, 0.15], [0.20, 0.20]]
    asymmetric: [[0.05, 0.25], [0.25, 0.05], [0.10, 0.20], [0.20, 0.10]]
    heterogeneous: [[0.02, 0.08], [0.08, 0.20], [0.20, 0.08], [0.28, 0.22]]
    hard: [[0.20, 0.30], [0.30, 0.20], [0.25, 0.30], [0.30, 0.25]]
  # Their ECEs in percent, as [naive, corrected]. A run on fewer rows is marked as a partial copy.
  published:
    credit:
      rows: 30000
      ece: {none: [8.43], temperature: [12.50, 5.54], platt: [10.09, 2.37], histogram: [9.06, 1.51]}
    acsincome:
      rows: 195665
      ece: {none: [6.58], temperature: [12.22, 3.00], platt: [12.31, 2.35], histogram: [9.17, 0.80]}
    hmda:
      rows: 114000 # About: Texas, sampled and then filtered.
      ece: {none: [6.44], temperature: [15.33, 4.44], platt: [14.01, 1.96], histogram: [11.39, 0.79]}
    meps:
      rows: 11079
      ece: {none: [10.65], temperature: [19.12, 12.09], platt: [11.76, 3.37], histogram: [10.56, 2.39]}
