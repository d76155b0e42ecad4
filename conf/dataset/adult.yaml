title: Adult
reader: {_target_: wlmc.pipeline.datasets.public.adult}
bundled: data/bundled/adult
downloads:
  - url: https://archive.ics.uci.edu/static/public/2/adult.zip
    sha256: 7537312dd56c2b98035880805ce99e68183a30ee468aa5329d6df0fbb3cc21bb
    members: [adult.data, adult.test]
label: income == '>50K'
drop: [fnlwgt] # A survey weight, which says nothing of the person.
rotate_test: true # So that five seeds judge every row once.
groups:
  women: sex == 'Female'
  men: sex == 'Male'
  White: race == 'White'
  Black: race == 'Black'
  Asian or Pacific Islander: race == 'Asian-Pac-Islander'
  American Indian: race == 'Amer-Indian-Eskimo'
  under 30: age < 30
  30 to 49: 30 <= age < 50
  50 and over: age >= 50
  married: marital_status == 'Married-civ-spouse'
  never married: marital_status == 'Never-married'
  degree: education_num >= 13
  Black women: race == 'Black' and sex == 'Female'
  women with a degree: sex == 'Female' and education_num >= 13
  married under 30: marital_status == 'Married-civ-spouse' and age < 30
