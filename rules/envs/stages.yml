# What jobs run in under --sdm conda: environment.yml without Snakemake and without wlmc itself,
# which each job takes from src/.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - datasets>=5.0
  - hydra-core=1.3
  - lazy-loader>=0.4
  - lightgbm>=4.6
  - matplotlib-base>=3.9
  - narwhals>=2.26
  - numpy>=2
  - omegaconf=2.3
  - openpyxl>=3.1
  - pandas>=2.2.2
  - pillow>=11
  - pooch>=1.8
  - pyarrow>=18
  - python-calamine>=0.5.4,<0.12
  - pytorch>=2.13
  - scikit-learn>=1.7
  - scipy>=1.13
  - threadpoolctl>=3.2
  - tqdm>=4.66
  - transformers>=5.17
  - pip
  - pip:
      - pyreadstat>=1.3.9 # conda-forge's is older.
