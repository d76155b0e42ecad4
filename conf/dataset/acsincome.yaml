title: ACSIncome
reader: {_target_: wlmc.pipeline.datasets.public.acs_income}
downloads: # California, 2018: the file that the folktables package fetches.
  - url: https://www2.census.gov/programs-surveys/acs/data/pums/2018/1-Year/csv_pca.zip
    members: [psam_p06.csv]
label: high_income
groups:
  Black adults: RAC1P == 2 and AGEP >= 18
  Black women: RAC1P == 2 and SEX == 2
  women: SEX == 2
  never married: MAR == 5
  American Indian: RAC1P == 3
  65 and over: AGEP >= 65
  White women: RAC1P == 1 and SEX == 2 and AGEP >= 18
  multiracial: RAC1P == 9
  White under 18: RAC1P == 1 and AGEP < 18
  Asian: RAC1P == 6
published: # By Hansen et al., in percent, on all 195,665 rows.
  logistic: {accuracy: 77.57, ece: 1.09}
  forest: {accuracy: 81.68, ece: 0.93}
