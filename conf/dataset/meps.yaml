title: MEPS
reader: {_target_: wlmc.pipeline.datasets.public.meps}
downloads:
  - url: https://raw.githubusercontent.com/alangee/FaiR-N/724f2cb/datasets/meps/meps_train_processed.csv
  - url: https://raw.githubusercontent.com/alangee/FaiR-N/724f2cb/datasets/meps/meps_test_processed.csv
  - url: https://raw.githubusercontent.com/alangee/FaiR-N/724f2cb/datasets/meps/mepsdata_train_labels.txt
  - url: https://raw.githubusercontent.com/alangee/FaiR-N/724f2cb/datasets/meps/mepsdata_test_labels.txt
label: UTILIZATION
groups:
  up to 18: AGE <= 18
  19 to 34: 19 <= AGE <= 34
  35 to 50: 35 <= AGE <= 50
  51 to 64: 51 <= AGE <= 64
  65 to 79: 65 <= AGE <= 79
  non-White: RACE=NW
  Northeast: REGION=1
  Midwest: REGION=2
  South: REGION=3
  West: REGION=4
  poor: POVCAT=1
  near poor: POVCAT=2
  low income: POVCAT=3
  middle income: POVCAT=4
published: # By Hansen et al., in percent, on all 11,079 rows.
  logistic: {accuracy: 86.31, ece: 1.76}
