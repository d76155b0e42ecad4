title: Credit
reader: {_target_: wlmc.pipeline.datasets.public.credit}
bundled: data/bundled/credit
downloads:
  - url: https://archive.ics.uci.edu/static/public/350/data.csv
    sha256: 45bcf4df62ff2e237a74eb155cabfb4bbbc171219a0637daef44fdad07503dd0
label: Y
drop: [ID]
categorical: [X2, X3, X4, X6, X7, X8, X9, X10, X11]
terciles: [X1, X5, X12, X13, X14, X15, X16, X17, X18, X19, X20, X21, X22, X23]
rotate_test: true # So that five seeds judge every row once.
# X2 is sex, X3 education, X4 marriage and X5 age.
groups:
  male under 30: X2 == 1 and X5 < 30
  single: X4 == 2
  single over 30: X4 == 2 and X5 > 30
  female: X2 == 2
  female over 65: X2 == 2 and X5 > 65
  married under 30: X4 == 1 and X5 < 30
  married over 60: X4 == 1 and X5 > 60
  other education: X3 == 4
  high school: X3 == 3
  high school and married: X3 == 3 and X4 == 1
  high school over 40: X3 == 3 and X5 > 40
  university under 25: X3 == 2 and X5 < 25
  female and university: X2 == 2 and X3 == 2
  graduate: X3 == 1
  female and graduate: X2 == 2 and X3 == 1
published: # By Hansen et al., in percent.
  logistic: {accuracy: 81.95, ece: 1.09, worst_group_ece: 12.85}
  tree: {accuracy: 80.86, ece: 5.15, worst_group_ece: 15.16}
  forest: {accuracy: 81.85, ece: 1.62, worst_group_ece: 13.96}
  naive_bayes: {accuracy: 79.27, ece: 19.94, worst_group_ece: 26.62}
  svm: {accuracy: 81.97, ece: 18.03, worst_group_ece: 23.29}
  mlp: {accuracy: 82.07, ece: 2.09, worst_group_ece: 9.94}
published_corrected: # Their ECE in percent, after correcting with clean labels.
  logistic: {HKRR: 1.30, isotonic: 1.12, Platt: 2.11}
  tree: {HKRR: 2.21, isotonic: 0.78, Platt: 2.74}
  forest: {HKRR: 1.61, isotonic: 1.30, Platt: 1.78}
  naive_bayes: {HKRR: 3.29, isotonic: 1.38, Platt: 1.24}
  svm: {HKRR: 2.80, isotonic: 0.48, Platt: 0.48}
  mlp: {HKRR: 2.07, isotonic: 1.34, Platt: 2.01}
