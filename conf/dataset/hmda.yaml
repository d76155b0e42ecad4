title: HMDA
reader: {_target_: wlmc.pipeline.datasets.public.hmda}
downloads:
  - url: https://github.com/pasta41/hmda-data-2017/raw/abed2a9/2017/TX/2017-TX-features.zip
  - url: https://github.com/pasta41/hmda-data-2017/raw/abed2a9/2017/TX/2017-TX-protected.zip
  - url: https://github.com/pasta41/hmda-data-2017/raw/abed2a9/2017/TX/2017-TX-target.zip
rows: 150000
keep: action_taken in [1, 2, 3, 5, 7, 8]
label: action_taken in [1, 2, 8]
drop:
  # These leak the label. Hansen et al. keep purchaser_type.
  - denial_reason_1
  - denial_reason_2
  - denial_reason_3
  - purchaser_type
  # Codes with no order, and too many values to learn from.
  - census_tract_number
  - county_code
categorical:
  [agency_code, loan_type, property_type, loan_purpose, owner_occupancy, preapproval, msamd,
   applicant_ethnicity, applicant_race_1, applicant_sex,
   co_applicant_ethnicity, co_applicant_race_1, co_applicant_sex]
groups:
  Hispanic applicant: applicant_ethnicity == 1
  non-Hispanic applicant: applicant_ethnicity == 2
  ethnicity not given: applicant_ethnicity == 3
  male applicant: applicant_sex == 1
  female applicant: applicant_sex == 2
  male co-applicant: co_applicant_sex == 1
  female co-applicant: co_applicant_sex == 2
  American Indian applicant: applicant_race_1 == 1
  Asian applicant: applicant_race_1 == 2
  Black applicant: applicant_race_1 == 3
  American Indian co-applicant: co_applicant_race_1 == 1
  Asian co-applicant: co_applicant_race_1 == 2
  Black co-applicant: co_applicant_race_1 == 3
