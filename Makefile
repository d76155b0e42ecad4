PYTHON ?= python3
DATA ?= data/local
SEED ?= 0
BIN := .venv/bin
FINISHED := logs/finished

.PHONY: reproduce test test-lowest test-newest lint docs validity benchmarks clean

reproduce: .venv/pipeline
	$(BIN)/snakemake --cores all

# `make results-studies` writes the committed results of experiment=studies again, and so on.
# They need the local copies of the data in DATA, with CelebA's labels in data/local/celeba.
RESULTS = default heads known_truth blind_teacher misstated uneven_noise weak_training studies \
	annotators real_labels
results-annotators: FOLDERS = $(foreach name,acsincome hmda meps,dataset.$(name).folder=$(DATA)/$(name))
results-real_labels: FOLDERS = $(foreach name,judged_comments product_pairs cifar10 relevance,\
	real_labels.$(name).folder=$(DATA)/$(name))

.PHONY: results $(RESULTS:%=results-%)
$(RESULTS:%=results-%): results-%: .venv/pipeline
	$(BIN)/snakemake --cores all all keep_estimates --config hydra="experiment=$* name=$* $(FOLDERS)"

results: $(RESULTS:%=results-%)
	$(BIN)/python -m wlmc.pipeline pages --root .

test: .venv/dev
	$(BIN)/pytest --numprocesses auto --dist loadfile

# The library's tests, at the lowest version of each package that pyproject.toml allows.
LOWEST = .venv/lowest
LOWEST_TESTS = tests --ignore tests/pipeline --ignore tests/test_snapshot.py \
	--ignore tests/cli/test_installed.py --ignore tests/cli/test_report.py
test-lowest: .venv/dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct \
		--requirements pyproject.toml --extra test --editable .
	$(LOWEST)/bin/pytest --numprocesses auto --dist loadfile $(LOWEST_TESTS)

# On conda-forge's newest Python, with the newest packages and with Dask and Spark. To keep CI within
# half an hour, it leaves out the long simulations, and runs the tests that lean on other packages.
NEWEST = $(CURDIR)/.venv/newest
NEWEST_TESTS = tests/io tests/cli tests/inputs tests/models tests/export \
	tests/auditing/test_table.py tests/monitoring/test_storage.py \
	$(addprefix tests/calibration/test_,scikit.py estimator_checks.py saving.py) \
	$(addprefix tests/test_,docs.py release.py) \
	--ignore tests/cli/test_installed.py --ignore tests/cli/test_report.py
test-newest:
	rm -rf "$(NEWEST)"
	micromamba create --quiet --yes --prefix "$(NEWEST)" --override-channels --channel conda-forge \
		python uv openjdk=21
	"$(NEWEST)/bin/uv" pip install --quiet --python "$(NEWEST)/bin/python" --editable '.[test,engines]'
	micromamba run --prefix "$(NEWEST)" pytest --numprocesses auto --dist loadfile $(NEWEST_TESTS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

docs: .venv/docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . dist/site

# SEED draws other samples, and other random designs.
validity: .venv/dev
	$(BIN)/python -m benchmarks.validity --seed $(SEED)

# `make benchmark-power` runs benchmarks.power, and so on. The timings, which need idle cores, are last.
BENCHMARKS = survey rare power few_labels amounts amount_correcting gain gold gold_alone gold_worth \
	gold_correcting rounds variation unknown_rates unseen classes class_correcting awkward no_harm \
	correctors finding features metrics prevalence ratios monitoring monitoring_uneven employment \
	export_agreement engines validity embedding speed

# DATA is as in docs/evidence/index.md.
WITH_DATA = amount_correcting gold gold_alone gold_worth gold_correcting rounds variation \
	unknown_rates unseen classes class_correcting features metrics employment
$(WITH_DATA:%=benchmark-%): FLAGS = --data $(DATA)
benchmark-prevalence: FLAGS = --data $(DATA) --glide $(or $(GLIDE),$(BIN)/python)
# OVERRIDES can name local copies of the data, as in docs/reproduction/data.md.
benchmark-correctors benchmark-embedding: FLAGS = $(OVERRIDES)

.PHONY: $(BENCHMARKS:%=benchmark-%)
$(BENCHMARKS:%=benchmark-%): benchmark-%: .venv/benchmarks
	$(BIN)/python -m benchmarks.$* $(FLAGS)
	mkdir -p $(FINISHED) && touch $(FINISHED)/$*

# It runs those that have not finished since it last came to its end.
benchmarks: $(BENCHMARKS:%=$(FINISHED)/%)
	rm -r $(FINISHED)

$(FINISHED)/%:
	$(MAKE) benchmark-$*

# The artefacts of other settings stay, so these folders grow.
clean:
	rm -rf data/downloads data/prepared data/interim data/cache logs .snakemake

# The site is the one thing that needs none of the pipeline's packages.
EXTRAS = pipeline,$(@F)
.venv/docs: EXTRAS = docs
.venv/benchmarks: EXTRAS = pipeline,benchmarks,engines,test

# A torch that you installed into .venv yourself is kept.
PINS = $$($(BIN)/pip show --quiet torch 2>/dev/null || echo --constraint constraints.txt)

# Each of these files marks one of pyproject.toml's extras as installed.
.venv/pipeline .venv/dev .venv/benchmarks .venv/docs: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(PINS) --editable '.[$(EXTRAS)]'
	touch $@
