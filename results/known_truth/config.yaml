name: known_truth
sweep:
  datasets: [adult, credit, celeba, civilcomments]
  backbones: [logistic, tree, forest, naive_bayes, svm, mlp, resnet_stored, vit_stored,
    distilbert_stored]
  regimes: [pu, uu, pconf]
  methods: [wlmc, multicalibrator, platt, temperature, wlmc_clean]
  studies: []
  real_labels: []
  seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
  vary: {}
shared: {}
source: bundled
training: clean
mode: frozen
splits: {train: 0.36, calibration: 0.24, validation: 0.2, test: 0.2}
test_seed: 0
min_group_share: 0.005
teacher: {sees_score: true, knots: 6, folds: 5}
evaluation: {bins: 10, draws: 500, resamples: 100}
selection: mc
annotators: null
known_truth:
  audits: 10
  calibration_rows:
    by_dataset:
      default: [500, 2000, 8000, 32000]
      adult: [700, 2900, 11722]
      credit: [450, 1800, 7200]
      celeba: [600, 2400, 10800, 48624]
      civilcomments: [900, 3600, 19700, 107520]
error_curve:
  sizes: [500, 2000, 8000, 32000]
  repeats: 60
label_trials:
  seed: 0
  budget: 300
  other_budgets: [50, 100, 1000]
  rows: 5000
  samples: {faultless: 200, cheap: 100, gold: 40}
  class_samples: {faultless: 50, cheap: 16, gold: 8}
  halvings: 15
dataset:
  acsincome:
    title: ACSIncome
    modality: table
    reader: {_target_: wlmc.pipeline.datasets.public.acs_income}
    path: null
    folder: null
    bundled: null
    hub: null
    downloads:
    - url: https://www2.census.gov/programs-surveys/acs/data/pums/2018/1-Year/csv_pca.zip
      sha256: null
      members: [psam_p06.csv]
    label: high_income
    groups: {Black adults: RAC1P == 2 and AGEP >= 18, Black women: RAC1P == 2 and
        SEX == 2, women: SEX == 2, never married: MAR == 5, American Indian: RAC1P
        == 3, 65 and over: AGEP >= 65, White women: RAC1P == 1 and SEX == 2 and AGEP
        >= 18, multiracial: RAC1P == 9, White under 18: RAC1P == 1 and AGEP < 18,
      Asian: RAC1P == 6}
    keep: null
    input: null
    rows: null
    rotate_test: false
    fixed_train: false
    reference: boosting
    scored: null
    drop: []
    categorical: []
    terciles: []
    published:
      logistic: {accuracy: 77.57, ece: 1.09}
      forest: {accuracy: 81.68, ece: 0.93}
    published_corrected: {}
  adult:
    title: Adult
    modality: table
    reader: {_target_: wlmc.pipeline.datasets.public.adult}
    path: null
    folder: null
    bundled: data/bundled/adult
    hub: null
    downloads:
    - url: https://archive.ics.uci.edu/static/public/2/adult.zip
      sha256: 7537312dd56c2b98035880805ce99e68183a30ee468aa5329d6df0fbb3cc21bb
      members: [adult.data, adult.test]
    label: income == '>50K'
    groups: {women: sex == 'Female', men: sex == 'Male', White: race == 'White', Black: race
        == 'Black', Asian or Pacific Islander: race == 'Asian-Pac-Islander', American Indian: race
        == 'Amer-Indian-Eskimo', under 30: age < 30, 30 to 49: 30 <= age < 50, 50 and over: age
        >= 50, married: marital_status == 'Married-civ-spouse', never married: marital_status
        == 'Never-married', degree: education_num >= 13, Black women: race == 'Black'
        and sex == 'Female', women with a degree: sex == 'Female' and education_num
        >= 13, married under 30: marital_status == 'Married-civ-spouse' and age <
        30}
    keep: null
    input: null
    rows: null
    rotate_test: true
    fixed_train: false
    reference: boosting
    scored: null
    drop: [fnlwgt]
    categorical: []
    terciles: []
    published: {}
    published_corrected: {}
  celeba:
    title: CelebA
    modality: image
    reader: {_target_: wlmc.pipeline.datasets.media.celeba}
    path: null
    folder: null
    bundled: null
    hub: {path: flwrlabs/celeba, name: img_align+identity+attr, revision: 2d738f56e0e7f925ea36ae7c808ea925264aacec}
    downloads: []
    label: Blond_Hair
    groups: {Male: Male, not Male: not Male, Arched_Eyebrows: Arched_Eyebrows, Bangs: Bangs,
      Big_Lips: Big_Lips, Chubby: Chubby, Double_Chin: Double_Chin, Eyeglasses: Eyeglasses,
      High_Cheekbones: High_Cheekbones, Mouth_Slightly_Open: Mouth_Slightly_Open,
      Oval_Face: Oval_Face, Pale_Skin: Pale_Skin, Receding_Hairline: Receding_Hairline,
      Smiling: Smiling, Straight_Hair: Straight_Hair, Wavy_Hair: Wavy_Hair, Wearing_Hat: Wearing_Hat,
      Young: Young}
    keep: null
    input: image
    rows: null
    rotate_test: true
    fixed_train: false
    reference: vit
    scored:
      reader: {_target_: wlmc.pipeline.datasets.public.celeba_attributes, rows: 10000}
      bundled: null
      folder: data/local/celeba
      unit: null
      labels_sha256: 4c11b64a8f5f826604883afc628777097713560b974dcbcc2fd21b242c905611
      train: 0.36
      test_seed: 0
      reference: vit_frozen_stored
    drop: []
    categorical: []
    terciles: []
    published:
      resnet: {accuracy: 93.0, ece: 2.21}
      vit: {accuracy: 91.68, ece: 2.39}
      resnet_stored: {accuracy: 93.0, ece: 2.21}
      vit_stored: {accuracy: 91.68, ece: 2.39}
    published_corrected: {}
  civilcomments:
    title: CivilComments
    modality: text
    reader: {_target_: wlmc.pipeline.datasets.media.civil_comments}
    path: null
    folder: null
    bundled: null
    hub: {path: pietrolesci/civilcomments-wilds, name: raw, revision: c227534cc0a34cf21db6a0bf0edd0f9050c8b305}
    downloads: []
    label: toxicity >= 0.5
    groups: {male: male >= 0.5, not male: male < 0.5, female: female >= 0.5, not female: female
        < 0.5, LGBTQ: LGBTQ >= 0.5, not LGBTQ: LGBTQ < 0.5, christian: christian >=
        0.5, not christian: christian < 0.5, muslim: muslim >= 0.5, not muslim: muslim
        < 0.5, other_religions: other_religions >= 0.5, not other_religions: other_religions
        < 0.5, black: black >= 0.5, not black: black < 0.5, white: white >= 0.5, not white: white
        < 0.5}
    keep: null
    input: comment_text
    rows: null
    rotate_test: true
    fixed_train: false
    reference: distilbert
    scored:
      reader: {_target_: wlmc.pipeline.datasets.public.comment_labels}
      bundled: data/bundled/civilcomments
      folder: null
      unit: text
      labels_sha256: 29159336cbd3b39975dbea45878c58aed6c65f051edc5f7a9e4c565bf4c5156a
      train: 0.36
      test_seed: 0
      reference: distilbert_frozen_stored
    drop: []
    categorical: []
    terciles: []
    published:
      distilbert: {accuracy: 91.43, ece: 2.9}
      distilbert_stored: {accuracy: 91.43, ece: 2.9}
    published_corrected: {}
  credit:
    title: Credit
    modality: table
    reader: {_target_: wlmc.pipeline.datasets.public.credit}
    path: null
    folder: null
    bundled: data/bundled/credit
    hub: null
    downloads:
    - url: https://archive.ics.uci.edu/static/public/350/data.csv
      sha256: 45bcf4df62ff2e237a74eb155cabfb4bbbc171219a0637daef44fdad07503dd0
      members: []
    label: Y
    groups: {male under 30: X2 == 1 and X5 < 30, single: X4 == 2, single over 30: X4
        == 2 and X5 > 30, female: X2 == 2, female over 65: X2 == 2 and X5 > 65, married under 30: X4
        == 1 and X5 < 30, married over 60: X4 == 1 and X5 > 60, other education: X3
        == 4, high school: X3 == 3, high school and married: X3 == 3 and X4 == 1,
      high school over 40: X3 == 3 and X5 > 40, university under 25: X3 == 2 and X5
        < 25, female and university: X2 == 2 and X3 == 2, graduate: X3 == 1, female and graduate: X2
        == 2 and X3 == 1}
    keep: null
    input: null
    rows: null
    rotate_test: true
    fixed_train: false
    reference: boosting
    scored: null
    drop: [ID]
    categorical: [X2, X3, X4, X6, X7, X8, X9, X10, X11]
    terciles: [X1, X5, X12, X13, X14, X15, X16, X17, X18, X19, X20, X21, X22, X23]
    published:
      logistic: {accuracy: 81.95, ece: 1.09, worst_group_ece: 12.85}
      tree: {accuracy: 80.86, ece: 5.15, worst_group_ece: 15.16}
      forest: {accuracy: 81.85, ece: 1.62, worst_group_ece: 13.96}
      naive_bayes: {accuracy: 79.27, ece: 19.94, worst_group_ece: 26.62}
      svm: {accuracy: 81.97, ece: 18.03, worst_group_ece: 23.29}
      mlp: {accuracy: 82.07, ece: 2.09, worst_group_ece: 9.94}
    published_corrected:
      logistic: {HKRR: 1.3, isotonic: 1.12, Platt: 2.11}
      tree: {HKRR: 2.21, isotonic: 0.78, Platt: 2.74}
      forest: {HKRR: 1.61, isotonic: 1.3, Platt: 1.78}
      naive_bayes: {HKRR: 3.29, isotonic: 1.38, Platt: 1.24}
      svm: {HKRR: 2.8, isotonic: 0.48, Platt: 0.48}
      mlp: {HKRR: 2.07, isotonic: 1.34, Platt: 2.01}
  hmda:
    title: HMDA
    modality: table
    reader: {_target_: wlmc.pipeline.datasets.public.hmda}
    path: null
    folder: null
    bundled: null
    hub: null
    downloads:
    - url: https://github.com/pasta41/hmda-data-2017/raw/abed2a9/2017/TX/2017-TX-features.zip
      sha256: null
      members: []
    - url: https://github.com/pasta41/hmda-data-2017/raw/abed2a9/2017/TX/2017-TX-protected.zip
      sha256: null
      members: []
    - url: https://github.com/pasta41/hmda-data-2017/raw/abed2a9/2017/TX/2017-TX-target.zip
      sha256: null
      members: []
    label: action_taken in [1, 2, 8]
    groups: {Hispanic applicant: applicant_ethnicity == 1, non-Hispanic applicant: applicant_ethnicity
        == 2, ethnicity not given: applicant_ethnicity == 3, male applicant: applicant_sex
        == 1, female applicant: applicant_sex == 2, male co-applicant: co_applicant_sex
        == 1, female co-applicant: co_applicant_sex == 2, American Indian applicant: applicant_race_1
        == 1, Asian applicant: applicant_race_1 == 2, Black applicant: applicant_race_1
        == 3, American Indian co-applicant: co_applicant_race_1 == 1, Asian co-applicant: co_applicant_race_1
        == 2, Black co-applicant: co_applicant_race_1 == 3}
    keep: action_taken in [1, 2, 3, 5, 7, 8]
    input: null
    rows: 150000
    rotate_test: false
    fixed_train: false
    reference: boosting
    scored: null
    drop: [denial_reason_1, denial_reason_2, denial_reason_3, purchaser_type, census_tract_number,
      county_code]
    categorical: [agency_code, loan_type, property_type, loan_purpose, owner_occupancy,
      preapproval, msamd, applicant_ethnicity, applicant_race_1, applicant_sex, co_applicant_ethnicity,
      co_applicant_race_1, co_applicant_sex]
    terciles: []
    published: {}
    published_corrected: {}
  meps:
    title: MEPS
    modality: table
    reader: {_target_: wlmc.pipeline.datasets.public.meps}
    path: null
    folder: null
    bundled: null
    hub: null
    downloads:
    - url: https://raw.githubusercontent.com/alangee/FaiR-N/724f2cb/datasets/meps/meps_train_processed.csv
      sha256: null
      members: []
    - url: https://raw.githubusercontent.com/alangee/FaiR-N/724f2cb/datasets/meps/meps_test_processed.csv
      sha256: null
      members: []
    - url: https://raw.githubusercontent.com/alangee/FaiR-N/724f2cb/datasets/meps/mepsdata_train_labels.txt
      sha256: null
      members: []
    - url: https://raw.githubusercontent.com/alangee/FaiR-N/724f2cb/datasets/meps/mepsdata_test_labels.txt
      sha256: null
      members: []
    label: UTILIZATION
    groups: {up to 18: AGE <= 18, 19 to 34: 19 <= AGE <= 34, 35 to 50: 35 <= AGE <=
        50, 51 to 64: 51 <= AGE <= 64, 65 to 79: 65 <= AGE <= 79, non-White: RACE=NW,
      Northeast: REGION=1, Midwest: REGION=2, South: REGION=3, West: REGION=4, poor: POVCAT=1,
      near poor: POVCAT=2, low income: POVCAT=3, middle income: POVCAT=4}
    keep: null
    input: null
    rows: null
    rotate_test: false
    fixed_train: false
    reference: boosting
    scored: null
    drop: []
    categorical: []
    terciles: []
    published:
      logistic: {accuracy: 86.31, ece: 1.76}
    published_corrected: {}
backbone:
  bert:
    title: BERT
    modality: text
    model:
      _target_: wlmc.pipeline.models.linear.Linear
      penalties: [10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001]
    scores: null
    standardize: true
    learns_from_weights: true
    pretrained: {name: google-bert/bert-base-uncased, revision: 86b5e0934494bd15c9632b12f734a8a67f723594,
      batch_size: 16, max_tokens: 300, image_size: 224}
    head: tuned
    finetune: {epochs: 10, batch_size: 16, learning_rate: 1.0e-05, weight_decay: 0.01,
      early_stopping: true, validation_rows: null, checkpoint_steps: 500, keep_weights: false}
    max_seeds: null
  bert_fixed:
    title: BERT, fixed epochs
    modality: text
    model:
      _target_: wlmc.pipeline.models.mlp.MLP
      hidden: [128]
      epochs: 10
      learning_rate: 0.001
      batch_size: 64
      early_stopping: false
    scores: null
    standardize: true
    learns_from_weights: true
    pretrained: {name: google-bert/bert-base-uncased, revision: 86b5e0934494bd15c9632b12f734a8a67f723594,
      batch_size: 16, max_tokens: 300, image_size: 224}
    head: fixed_epochs
    finetune: null
    max_seeds: null
  bert_fixed_stored:
    title: BERT, fixed epochs
    modality: text
    model: null
    scores: {civilcomments: data/bundled/scores/civilcomments/bert_fixed/scores.parquet}
    standardize: false
    learns_from_weights: false
    pretrained: null
    head: fixed_epochs
    finetune: null
    max_seeds: null
  bert_frozen_stored:
    title: BERT, frozen
    modality: text
    model: null
    scores: {civilcomments: data/bundled/scores/civilcomments/bert_frozen/scores.parquet}
    standardize: false
    learns_from_weights: false
    pretrained: null
    head: tuned
    finetune: null
    max_seeds: null
  boosting:
    title: Boosted trees
    modality: table
    model: {_target_: sklearn.ensemble.HistGradientBoostingClassifier, max_leaf_nodes: 12,
      min_samples_leaf: 40, l2_regularization: 1.0, early_stopping: true}
    scores: null
    standardize: false
    learns_from_weights: false
    pretrained: null
    head: null
    finetune: null
    max_seeds: null
  distilbert:
    title: DistilBERT
    modality: text
    model:
      _target_: wlmc.pipeline.models.linear.Linear
      penalties: [10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001]
    scores: null
    standardize: true
    learns_from_weights: true
    pretrained: {name: distilbert/distilbert-base-uncased, revision: 12040accade4e8a0f71eabdb258fecc2e7e948be,
      batch_size: 16, max_tokens: 300, image_size: 224}
    head: tuned
    finetune: {epochs: 10, batch_size: 16, learning_rate: 1.0e-05, weight_decay: 0.01,
      early_stopping: true, validation_rows: null, checkpoint_steps: 500, keep_weights: false}
    max_seeds: null
  distilbert_fixed:
    title: DistilBERT, fixed epochs
    modality: text
    model:
      _target_: wlmc.pipeline.models.mlp.MLP
      hidden: [128]
      epochs: 10
      learning_rate: 0.001
      batch_size: 64
      early_stopping: false
    scores: null
    standardize: true
    learns_from_weights: true
    pretrained: {name: distilbert/distilbert-base-uncased, revision: 12040accade4e8a0f71eabdb258fecc2e7e948be,
      batch_size: 16, max_tokens: 300, image_size: 224}
    head: fixed_epochs
    finetune: null
    max_seeds: null
  distilbert_fixed_stored:
    title: DistilBERT, fixed epochs
    modality: text
    model: null
    scores: {civilcomments: data/bundled/scores/civilcomments/distilbert_fixed/scores.parquet}
    standardize: false
    learns_from_weights: false
    pretrained: null
    head: fixed_epochs
    finetune: null
    max_seeds: null
  distilbert_frozen_stored:
    title: DistilBERT, frozen
    modality: text
    model: null
    scores: {civilcomments: data/bundled/scores/civilcomments/distilbert_frozen/scores.parquet}
    standardize: false
    learns_from_weights: false
    pretrained: null
    head: tuned
    finetune: null
    max_seeds: null
  distilbert_stored:
    title: DistilBERT
    modality: text
    model: null
    scores: {civilcomments: data/bundled/scores/civilcomments/distilbert/scores.parquet}
    standardize: false
    learns_from_weights: false
    pretrained: null
    head: null
    finetune: null
    max_seeds: null
  forest:
    title: Forest
    modality: table
    model:
      _target_: sklearn.ensemble.RandomForestClassifier
      n_estimators: 100
      max_depth:
        by_dataset: {default: 20, credit: 10}
      min_samples_split:
        by_dataset: {default: 10, credit: 5}
    scores: null
    standardize: false
    learns_from_weights: false
    pretrained: null
    head: null
    finetune: null
    max_seeds: null
  linear:
    title: Linear
    modality: table
    model:
      _target_: wlmc.pipeline.models.linear.Linear
      penalties: [1.0, 0.1, 0.01, 0.001, 0.0001]
    scores: null
    standardize: false
    learns_from_weights: true
    pretrained: null
    head: null
    finetune: null
    max_seeds: null
  logistic:
    title: Logistic
    modality: table
    model:
      _target_: sklearn.linear_model.LogisticRegression
      C:
        by_dataset: {default: 1.0, credit: 4.0, hmda: 4.0, acsincome: 0.4, meps: 0.4}
      max_iter: 1000
    scores: null
    standardize: false
    learns_from_weights: false
    pretrained: null
    head: null
    finetune: null
    max_seeds: null
  mlp:
    title: MLP
    modality: table
    model:
      _target_: wlmc.pipeline.models.mlp.MLP
      hidden: [128, 256, 128]
      epochs: 5
      learning_rate: 0.01
      batch_size: 128
    scores: null
    standardize: false
    learns_from_weights: true
    pretrained: null
    head: null
    finetune: null
    max_seeds: null
  naive_bayes:
    title: Naive Bayes
    modality: table
    model:
      _target_: sklearn.naive_bayes.GaussianNB
      var_smoothing:
        by_dataset: {default: 1.0e-09, adult: 0.01}
    scores: null
    standardize: false
    learns_from_weights: false
    pretrained: null
    head: null
    finetune: null
    max_seeds: null
  resnet:
    title: ResNet-50
    modality: image
    model:
      _target_: wlmc.pipeline.models.linear.Linear
      penalties: [10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001]
    scores: null
    standardize: true
    learns_from_weights: true
    pretrained: {name: microsoft/resnet-50, revision: 34c2154c194f829b11125337b98c8f5f9965ff19,
      batch_size: 16, max_tokens: 300, image_size: 224}
    head: tuned
    finetune: {epochs: 10, batch_size: 64, learning_rate: 0.0001, weight_decay: 0.01,
      early_stopping: true, validation_rows: null, checkpoint_steps: 500, keep_weights: false}
    max_seeds: null
  resnet_fixed:
    title: ResNet-50, fixed epochs
    modality: image
    model:
      _target_: wlmc.pipeline.models.mlp.MLP
      hidden: [128]
      epochs: 10
      learning_rate: 0.001
      batch_size: 64
      early_stopping: false
    scores: null
    standardize: true
    learns_from_weights: true
    pretrained: {name: microsoft/resnet-50, revision: 34c2154c194f829b11125337b98c8f5f9965ff19,
      batch_size: 16, max_tokens: 300, image_size: 224}
    head: fixed_epochs
    finetune: null
    max_seeds: null
  resnet_fixed_stored:
    title: ResNet-50, fixed epochs
    modality: image
    model: null
    scores: {celeba: data/bundled/scores/celeba/resnet_fixed/scores.parquet}
    standardize: false
    learns_from_weights: false
    pretrained: null
    head: fixed_epochs
    finetune: null
    max_seeds: null
  resnet_frozen_stored:
    title: ResNet-50, frozen
    modality: image
    model: null
    scores: {celeba: data/bundled/scores/celeba/resnet_frozen/scores.parquet}
    standardize: false
    learns_from_weights: false
    pretrained: null
    head: tuned
    finetune: null
    max_seeds: null
  resnet_stored:
    title: ResNet-50
    modality: image
    model: null
    scores: {celeba: data/bundled/scores/celeba/resnet/scores.parquet}
    standardize: false
    learns_from_weights: false
    pretrained: null
    head: null
    finetune: null
    max_seeds: null
  svm:
    title: SVM
    modality: table
    model:
      _target_: sklearn.linear_model.SGDClassifier
      loss: hinge
      alpha:
        by_dataset: {default: 0.0001, credit: 0.01}
    scores: null
    standardize: true
    learns_from_weights: false
    pretrained: null
    head: null
    finetune: null
    max_seeds: null
  tree:
    title: Tree
    modality: table
    model: {_target_: sklearn.tree.DecisionTreeClassifier, max_depth: 10}
    scores: null
    standardize: false
    learns_from_weights: false
    pretrained: null
    head: null
    finetune: null
    max_seeds: null
  vit:
    title: ViT
    modality: image
    model:
      _target_: wlmc.pipeline.models.linear.Linear
      penalties: [10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001]
    scores: null
    standardize: true
    learns_from_weights: true
    pretrained: {name: google/vit-base-patch16-224, revision: 3f49326eb077187dfe1c2a2bb15fbd74e6ab91e3,
      batch_size: 16, max_tokens: 300, image_size: 224}
    head: tuned
    finetune: {epochs: 10, batch_size: 64, learning_rate: 0.0001, weight_decay: 0.01,
      early_stopping: true, validation_rows: null, checkpoint_steps: 500, keep_weights: false}
    max_seeds: null
  vit_fixed:
    title: ViT, fixed epochs
    modality: image
    model:
      _target_: wlmc.pipeline.models.mlp.MLP
      hidden: [128]
      epochs: 10
      learning_rate: 0.001
      batch_size: 64
      early_stopping: false
    scores: null
    standardize: true
    learns_from_weights: true
    pretrained: {name: google/vit-base-patch16-224, revision: 3f49326eb077187dfe1c2a2bb15fbd74e6ab91e3,
      batch_size: 16, max_tokens: 300, image_size: 224}
    head: fixed_epochs
    finetune: null
    max_seeds: null
  vit_fixed_stored:
    title: ViT, fixed epochs
    modality: image
    model: null
    scores: {celeba: data/bundled/scores/celeba/vit_fixed/scores.parquet}
    standardize: false
    learns_from_weights: false
    pretrained: null
    head: fixed_epochs
    finetune: null
    max_seeds: null
  vit_frozen_stored:
    title: ViT, frozen
    modality: image
    model: null
    scores: {celeba: data/bundled/scores/celeba/vit_frozen/scores.parquet}
    standardize: false
    learns_from_weights: false
    pretrained: null
    head: tuned
    finetune: null
    max_seeds: null
  vit_stored:
    title: ViT
    modality: image
    model: null
    scores: {celeba: data/bundled/scores/celeba/vit/scores.parquet}
    standardize: false
    learns_from_weights: false
    pretrained: null
    head: null
    finetune: null
    max_seeds: null
regime:
  clean:
    title: Clean
    draw: {_target_: wlmc.simulation.drawing.clean}
    misstate: {}
    needs_teacher: false
  contaminated:
    title: Own matrix
    draw:
      _target_: wlmc.simulation.drawing.contaminated
      matrix:
      - [0.6, 0.1]
      - [0.25, 0.3]
      - [0.15, 0.6]
    misstate: {}
    needs_teacher: false
  du:
    title: DU
    draw: {_target_: wlmc.simulation.drawing.du}
    misstate: {}
    needs_teacher: false
  noisy:
    title: Noisy
    draw: {_target_: wlmc.simulation.drawing.noisy, false_positive_rate: 0.1, false_negative_rate: 0.3}
    misstate: {}
    needs_teacher: false
  pcomp:
    title: Pcomp
    draw: {_target_: wlmc.simulation.drawing.pcomp}
    misstate: {}
    needs_teacher: false
  pconf:
    title: Pconf
    draw: {_target_: wlmc.simulation.drawing.pconf, floor: 1.0e-06}
    misstate: {}
    needs_teacher: true
  pu:
    title: PU
    draw: {_target_: wlmc.simulation.drawing.pu}
    misstate: {}
    needs_teacher: false
  pu_one_sample:
    title: One-sample PU
    draw: {_target_: wlmc.simulation.drawing.pu_one_sample, label_frequency: 0.5,
      told: label_frequency}
    misstate: {}
    needs_teacher: false
  sconf:
    title: Sconf
    draw: {_target_: wlmc.simulation.drawing.sconf}
    misstate: {}
    needs_teacher: true
  sd:
    title: SD
    draw: {_target_: wlmc.simulation.drawing.sd}
    misstate: {}
    needs_teacher: false
  soft:
    title: Soft
    draw: {_target_: wlmc.simulation.drawing.soft}
    misstate: {}
    needs_teacher: true
  su:
    title: SU
    draw: {_target_: wlmc.simulation.drawing.su}
    misstate: {}
    needs_teacher: false
  uneven_noise:
    title: Uneven noise
    draw:
      _target_: wlmc.simulation.drawing.uneven_noise
      group:
        by_dataset: {adult: women, credit: female}
      extra_missed: 0.2
      false_positive_rate: 0.1
      false_negative_rate: 0.2
      told: pooled_rates
    misstate: {}
    needs_teacher: false
  uu:
    title: UU
    draw:
      _target_: wlmc.simulation.drawing.uu
      shares: [0.8, 0.2]
    misstate: {}
    needs_teacher: false
method:
  histogram:
    title: Histogram
    corrector: {_target_: wlmc.HistogramBinning, bins: 10}
    labels: weak
    sees_groups: true
    variation: 1.0
    audited: false
    main: false
  multicalibrator:
    title: Multicalibrator
    corrector: {_target_: wlmc.Multicalibrator}
    labels: weak
    sees_groups: true
    variation: 1.0
    audited: true
    main: false
  multicalibrator_no_groups:
    title: Multicalibrator, no groups
    corrector: {_target_: wlmc.Multicalibrator}
    labels: weak
    sees_groups: false
    variation: 1.0
    audited: false
    main: false
  multicalibrator_varying:
    title: Multicalibrator, variation 2
    corrector: {_target_: wlmc.Multicalibrator}
    labels: weak
    sees_groups: true
    variation: 2.0
    audited: true
    main: false
  none: {title: Uncorrected, corrector: null, labels: weak, sees_groups: true, variation: 1.0,
    audited: true, main: true}
  platt:
    title: Platt
    corrector: {_target_: wlmc.PlattScaling}
    labels: weak
    sees_groups: true
    variation: 1.0
    audited: false
    main: true
  temperature:
    title: Temperature
    corrector: {_target_: wlmc.TemperatureScaling}
    labels: weak
    sees_groups: true
    variation: 1.0
    audited: false
    main: true
  wlmc:
    title: WLMC
    corrector:
      _target_: wlmc.WLMC
      witnesses: {_target_: wlmc.Bins, count: 10}
      step: adaptive
      tolerance: 0.001
      max_rounds: 200
      early_stopping: true
    labels: weak
    sees_groups: true
    variation: 1.0
    audited: true
    main: true
  wlmc_clean:
    title: WLMC, clean labels
    corrector:
      _target_: wlmc.WLMC
      witnesses: {_target_: wlmc.Bins, count: 10}
      step: adaptive
      tolerance: 0.001
      max_rounds: 200
      early_stopping: true
    labels: clean
    sees_groups: true
    variation: 1.0
    audited: false
    main: false
  wlmc_face_value:
    title: WLMC, face value
    corrector:
      _target_: wlmc.WLMC
      witnesses: {_target_: wlmc.Bins, count: 10}
      step: adaptive
      tolerance: 0.001
      max_rounds: 200
      early_stopping: true
    labels: face_value
    sees_groups: true
    variation: 1.0
    audited: false
    main: false
study:
  ablation:
    title: Which parts of WLMC matter
    simulate:
      _target_: wlmc.pipeline.studies.ablation.simulate
      regimes:
        PU:
          title: PU
          draw: {_target_: wlmc.simulation.drawing.pu}
          misstate: {}
          needs_teacher: false
        UU:
          title: UU
          draw:
            _target_: wlmc.simulation.drawing.uu
            shares: [0.8, 0.2]
          misstate: {}
          needs_teacher: false
        Noisy:
          title: Noisy
          draw: {_target_: wlmc.simulation.drawing.noisy, false_positive_rate: 0.1,
            false_negative_rate: 0.3}
          misstate: {}
          needs_teacher: false
      corrector:
        _target_: wlmc.WLMC
        witnesses: {_target_: wlmc.Bins, count: 10}
        step: adaptive
        tolerance: 0.001
        max_rounds: 200
        early_stopping: true
      variants:
        Parts:
          rewrite and groups: {}
          rewrite, no groups: {groups: false}
          groups, no rewrite: {rewrite: false}
          neither: {rewrite: false, groups: false}
        Witnesses:
          equal-width bins: {}
          quantile bins:
            witnesses: {_target_: wlmc.QuantileBins}
          thresholds:
            witnesses: {_target_: wlmc.Thresholds}
          smooth:
            witnesses: {_target_: wlmc.Smooth}
        Step and stopping:
          adaptive, stopped early: {}
          adaptive, not stopped: {early_stopping: false}
          step 0.05, stopped early: {step: 0.05, tolerance: 0.005}
          step 0.05, not stopped: {step: 0.05, tolerance: 0.005, early_stopping: false}
      rows: 20000
      repeats: 10
    figure: wlmc.pipeline.figures.studies.ablation
  convergence:
    title: Error against sample size
    simulate:
      _target_: wlmc.pipeline.studies.convergence.simulate
      sizes: [500, 2000, 8000, 32000, 128000]
      repeats: 60
      regimes:
        Clean:
          title: Clean
          draw: {_target_: wlmc.simulation.drawing.clean}
          misstate: {}
          needs_teacher: false
        Soft:
          title: Soft
          draw: {_target_: wlmc.simulation.drawing.soft}
          misstate: {}
          needs_teacher: true
        Noisy:
          title: Noisy
          draw: {_target_: wlmc.simulation.drawing.noisy, false_positive_rate: 0.1,
            false_negative_rate: 0.3}
          misstate: {}
          needs_teacher: false
        PU:
          title: PU
          draw: {_target_: wlmc.simulation.drawing.pu}
          misstate: {}
          needs_teacher: false
        One-sample PU:
          title: One-sample PU
          draw: {_target_: wlmc.simulation.drawing.pu_one_sample, label_frequency: 0.5,
            told: label_frequency}
          misstate: {}
          needs_teacher: false
        UU:
          title: UU
          draw:
            _target_: wlmc.simulation.drawing.uu
            shares: [0.8, 0.2]
          misstate: {}
          needs_teacher: false
        Own matrix:
          title: Own matrix
          draw:
            _target_: wlmc.simulation.drawing.contaminated
            matrix:
            - [0.6, 0.1]
            - [0.25, 0.3]
            - [0.15, 0.6]
          misstate: {}
          needs_teacher: false
        Pconf:
          title: Pconf
          draw: {_target_: wlmc.simulation.drawing.pconf, floor: 1.0e-06}
          misstate: {}
          needs_teacher: true
        Sconf:
          title: Sconf
          draw: {_target_: wlmc.simulation.drawing.sconf}
          misstate: {}
          needs_teacher: true
        SU:
          title: SU
          draw: {_target_: wlmc.simulation.drawing.su}
          misstate: {}
          needs_teacher: false
        DU:
          title: DU
          draw: {_target_: wlmc.simulation.drawing.du}
          misstate: {}
          needs_teacher: false
        SD:
          title: SD
          draw: {_target_: wlmc.simulation.drawing.sd}
          misstate: {}
          needs_teacher: false
        Pcomp:
          title: Pcomp
          draw: {_target_: wlmc.simulation.drawing.pcomp}
          misstate: {}
          needs_teacher: false
    figure: wlmc.pipeline.figures.studies.convergence
  group_noise:
    title: Noise that differs by group
    simulate:
      _target_: wlmc.pipeline.studies.group_noise.simulate
      missed: 0.2
      extras: [0.0, 0.05, 0.1, 0.2, 0.3]
      correctors:
        WLMC:
          _target_: wlmc.WLMC
          witnesses: {_target_: wlmc.Bins, count: 10}
          step: adaptive
          tolerance: 0.001
          max_rounds: 200
          early_stopping: true
        Multicalibrator: {_target_: wlmc.Multicalibrator}
      rows: 20000
      repeats: 20
    figure: wlmc.pipeline.figures.studies.group_noise
  price:
    title: The price of weak labels
    simulate:
      _target_: wlmc.pipeline.studies.price.simulate
      share_gaps: [0.2, 0.4, 0.6, 0.8]
      label_frequencies: [0.1, 0.2, 0.5, 0.8]
      correctors:
        WLMC:
          _target_: wlmc.WLMC
          witnesses: {_target_: wlmc.Bins, count: 10}
          step: adaptive
          tolerance: 0.001
          max_rounds: 200
          early_stopping: true
        Multicalibrator: {_target_: wlmc.Multicalibrator}
      rows: 32000
      clean_sizes: [500, 2000, 8000, 32000, 64000]
      repeats: 16
      audit_repeats: 200
    figure: wlmc.pipeline.figures.studies.price
  wrong_matrix:
    title: WLMC with a wrong contamination matrix
    simulate:
      _target_: wlmc.pipeline.studies.wrong_matrix.simulate
      cases:
        PU prior:
          regime:
            title: PU
            draw: {_target_: wlmc.simulation.drawing.pu}
            misstate: {}
            needs_teacher: false
          parameter: prior
        UU first share:
          regime:
            title: UU
            draw:
              _target_: wlmc.simulation.drawing.uu
              shares: [0.8, 0.2]
            misstate: {}
            needs_teacher: false
          parameter: shares[0]
        Noisy miss rate:
          regime:
            title: Noisy
            draw: {_target_: wlmc.simulation.drawing.noisy, false_positive_rate: 0.1,
              false_negative_rate: 0.3}
            misstate: {}
            needs_teacher: false
          parameter: false_negative_rate
      errors: [-0.15, -0.1, -0.05, 0.0, 0.05, 0.1, 0.15]
      corrector:
        _target_: wlmc.WLMC
        witnesses: {_target_: wlmc.Bins, count: 10}
        step: adaptive
        tolerance: 0.001
        max_rounds: 200
        early_stopping: true
      rows: 20000
      repeats: 5
      doubt: 0.15
    figure: wlmc.pipeline.figures.studies.wrong_matrix
real_labels:
  cifar10:
    title: CIFAR-10
    reader: {_target_: wlmc.pipeline.real_labels.class_readers.cifar10}
    folder: null
    bundled: null
    downloads:
    - url: https://raw.githubusercontent.com/cleanlab/label-errors/6d5d6b31a13216290afc40e5c6319399c4d15c06/cross_validated_predicted_probabilities/cifar10_test_set_pyx.npy
      sha256: c445b25cee680e3919b4bd81d230a5c7c2179ed556609d84e000ee046bb44b49
      members: []
    - url: https://raw.githubusercontent.com/cleanlab/label-errors/6d5d6b31a13216290afc40e5c6319399c4d15c06/original_test_labels/cifar10_test_set_original_labels.npy
      sha256: 8fba587d5b11011df52b2a20eb4a272eeaf20c2d162554059f714d4b78d23aed
      members: []
    - url: https://raw.githubusercontent.com/jcpeterson/cifar-10h/48da312b193b82e6939ec20f23d1f09cbdd849c8/data/cifar10h-counts.npy
      sha256: 9b36b4550349af56c79083356312eb4af856cc5fd3caf1f669d40b9d0bbb69ff
      members: []
  diabetes:
    title: Diabetes
    reader: {_target_: wlmc.pipeline.real_labels.readers.diabetes}
    folder: null
    bundled: data/bundled/nhanes
    downloads: []
  judged_comments:
    title: Judged comments
    reader: {_target_: wlmc.pipeline.real_labels.readers.judged_comments}
    folder: null
    bundled: null
    downloads:
    - url: https://raw.githubusercontent.com/SprocketLab/CARE/72f5b29a822d9934d31777c10a5c38369884c9dc/data/binary/civilcomments.csv
      sha256: f36d38c94ddb12d8d001efc61f8ca200e0b62fbb7952f99a4123f64829cfc453
      members: []
    - url: https://raw.githubusercontent.com/SprocketLab/CARE/72f5b29a822d9934d31777c10a5c38369884c9dc/judge_outputs/gaussian_mixture/civilcomments/Llama-3.1-8B-Instruct.csv
      sha256: 7089cb1a5408b54f0d380d14fe7f165849d7f057f9b647337c12b691849e2d5b
      members: []
    - url: https://raw.githubusercontent.com/SprocketLab/CARE/72f5b29a822d9934d31777c10a5c38369884c9dc/judge_outputs/gaussian_mixture/civilcomments/Mistral-7B-Instruct-v0.3.csv
      sha256: 2fbe9d8b8682bac781d9742c6d851353d04fd681ee0f250221391bc614685b2b
      members: []
    - url: https://raw.githubusercontent.com/SprocketLab/CARE/72f5b29a822d9934d31777c10a5c38369884c9dc/judge_outputs/gaussian_mixture/civilcomments/Qwen2.5-14B-Instruct.csv
      sha256: 1328b67c272f772d427366c6423a1ded5b864c24ef8a6c2e5872233ecd62e843
      members: []
    - url: https://raw.githubusercontent.com/SprocketLab/CARE/72f5b29a822d9934d31777c10a5c38369884c9dc/judge_outputs/gaussian_mixture/civilcomments/gemma-2-9b-it.csv
      sha256: eb67ca17f97de5017afb9be20fbd944061ec0a2a6d817feef9b4746da3269b84
      members: []
  product_pairs:
    title: Product pairs
    reader: {_target_: wlmc.pipeline.real_labels.readers.product_pairs}
    folder: null
    bundled: null
    downloads:
    - url: https://raw.githubusercontent.com/zhydhkcws/crowd_truth_infer/8d216471071f09b9e474ee19f8d692447f982f88/datasets/d_jn-product/truth.csv
      sha256: 9a5757c726ef1a32b05f6a675924c483b24d602c61b1a2d087ab3d84f90b3766
      members: []
    - url: https://raw.githubusercontent.com/zhydhkcws/crowd_truth_infer/8d216471071f09b9e474ee19f8d692447f982f88/datasets/d_jn-product/answer.csv
      sha256: ca69e3f2cba3d6f9c3b3ecc2f8d2a81afcd747d0b91aa5ab18608a5715e26adc
      members: []
    - url: https://raw.githubusercontent.com/zhydhkcws/crowd_truth_infer/8d216471071f09b9e474ee19f8d692447f982f88/datasets/d_jn-product/data_product
      sha256: 647605cba6cbe2a6f65c86452028495c8ae44a8becfb73d51d67bb11e4462a4d
      members: []
  relevance:
    title: Relevance
    reader: {_target_: wlmc.pipeline.real_labels.class_readers.relevance}
    folder: null
    bundled: null
    downloads:
    - url: https://raw.githubusercontent.com/llm4eval/LLMJudge/81159c68260d383f8da1dad8a14f6d914a9054a9/data/llmjudge_test_qrel_idx.txt
      sha256: 3a2169a62cecf8725acf402be3222f53399fd5b3467f9f734aa3b2bbd583426c
      members: []
    - url: https://raw.githubusercontent.com/llm4eval/LLMJudge-benchmark/968a1f9c962fddfc6508faa2d45e3e7edd1c3829/submissions/scores/NISTRetrieval-instruct0.txt
      sha256: e4b1d4dc953bed2aa510a111bb221d4c70864778f665b3b26b879f9dae8d8658
      members: []
    - url: https://raw.githubusercontent.com/llm4eval/LLMJudge-benchmark/968a1f9c962fddfc6508faa2d45e3e7edd1c3829/submissions/scores/Olz-gpt4o.txt
      sha256: e65ddf334d30d653a1421824eed4fa931a04afd709fddba49a1efbbc41d0973e
      members: []
    - url: https://raw.githubusercontent.com/llm4eval/LLMJudge-benchmark/968a1f9c962fddfc6508faa2d45e3e7edd1c3829/submissions/scores/RMITIR-llama38b.txt
      sha256: 0d36c19426faab14cff71d3179f10f5fd520b10a2944d75b54106d432df024b4
      members: []
    - url: https://raw.githubusercontent.com/llm4eval/LLMJudge-benchmark/968a1f9c962fddfc6508faa2d45e3e7edd1c3829/submissions/scores/RMITIR-llama70B.txt
      sha256: 305113980beeb1e2b11e7bd8dc28e0ef9e29096280f4c1f675c846e34d8df5fe
      members: []
    - url: https://raw.githubusercontent.com/llm4eval/LLMJudge-benchmark/968a1f9c962fddfc6508faa2d45e3e7edd1c3829/submissions/scores/TREMA-CoT.txt
      sha256: fa2be73efd8d936cabaeb40bda714c58063c37ec672c8e7a3ff2ed134ff55dad
      members: []
    - url: https://raw.githubusercontent.com/llm4eval/LLMJudge-benchmark/968a1f9c962fddfc6508faa2d45e3e7edd1c3829/submissions/scores/h2oloo-zeroshot1.txt
      sha256: f817c0dddee9978133d217eebdefaf3bc6005e7366504767eb8323d5c8ad4a0d
      members: []
    - url: https://raw.githubusercontent.com/llm4eval/LLMJudge-benchmark/968a1f9c962fddfc6508faa2d45e3e7edd1c3829/submissions/scores/prophet-setting1.txt
      sha256: 924d7adf598e7882363349cda31e64f4d43e9142c9625380e428466b34a72f88
      members: []
    - url: https://raw.githubusercontent.com/llm4eval/LLMJudge-benchmark/968a1f9c962fddfc6508faa2d45e3e7edd1c3829/submissions/scores/willia-umbrela1.txt
      sha256: a7a40aca152a13313b7e39e5356d876f3f7b0d1d8f3ddadc3c4185bde350db01
      members: []
