"""The experiment on real labels, with small made-up files in upstream's layouts."""

import dataclasses
import hashlib
import json
import pickle
import re
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from support import ROOT

import wlmc
from wlmc.pipeline.planning.real_labels import check_trials
from wlmc.pipeline.real_labels import class_readers, dependence, intervals, readers, summaries, ways
from wlmc.pipeline.stages import audit_real_labels, correct_real_labels, real_labels_claims

ROWS = 400
JUDGED = "judge_outputs/gaussian_mixture/civilcomments"
QUICK = (
    "experiment=real_labels name=quick label_trials={budget:40,other_budgets:[80],rows:300,"
    "halvings:2,samples:{faultless:2,cheap:2,gold:2},"
    "class_samples:{faultless:2,cheap:2,gold:2}}"
)


def write_comments(folder):
    rng = np.random.default_rng(0)
    label = rng.integers(2, size=ROWS)
    words = ["you", "trump", "rain", "bread", "lane", "kind", "rude", "rude"]
    text = [" ".join(rng.choice(words[: 7 + y], rng.integers(2, 12))) for y in label]
    for part in ("data/binary", JUDGED):
        (folder / part).mkdir(parents=True)
    pd.DataFrame({"label": label, "text": text}).to_csv(folder / "data/binary/civilcomments.csv")
    for judge in readers.JUDGES:
        said = label ^ (rng.random(ROWS) < 0.15)
        answers = {"text": text, "parsed_output": 2 + 5 * said, "pred_label_binary": said}
        pd.DataFrame(answers).to_csv(folder / JUDGED / f"{judge}.csv", lineterminator="\n")
    return folder


def write_pairs(folder):
    rng = np.random.default_rng(0)
    folder.mkdir()
    names = [f"{'ABCDE'[i % 5]}é model{i % 20} colour{i % 7}" for i in range(40)]
    lines = [["id", "name"], *([i, name] for i, name in enumerate(names))]
    (folder / "data_product").write_text("\n".join(map(repr, lines)), "latin-1")
    truth, left = rng.integers(2, size=ROWS), rng.integers(20, size=ROWS)
    right = np.where(truth, left + 20, rng.integers(20, 40, ROWS))
    questions = [f"{a}_{b}_{n}" for n, (a, b) in enumerate(zip(left, right, strict=True))]
    pd.DataFrame({"question": questions, "truth": truth}).to_csv(folder / "truth.csv")
    answers = [
        {"question": question, "worker": f"w{worker}", "answer": y ^ (rng.random() < 0.15)}
        for question, y in zip(questions, truth, strict=True)
        for worker in rng.choice(5, 3, replace=False)
    ]
    pd.DataFrame(answers).sample(frac=1, random_state=0).to_csv(folder / "answer.csv")
    return folder


def write_images(folder):
    rng = np.random.default_rng(0)
    folder.mkdir()
    scores = rng.dirichlet([0.5] * 3, ROWS)
    truth = rng.multinomial(1, scores).argmax(axis=1)
    votes = rng.multinomial(50, 0.85 * np.eye(3)[truth] + 0.05)
    for name, array in zip(class_readers.CIFAR_FILES, (scores, truth, votes), strict=True):
        np.save(folder / name, array)
    return folder


def write_grades(folder):
    """The judges list the pairs in another order, and one gives a grade that does not exist."""
    rng = np.random.default_rng(0)
    pairs = pd.DataFrame({"query": [f"q{i % 3}" for i in range(ROWS)], "zero": 0})
    pairs = pairs.assign(passage=[f"p{i}" for i in range(ROWS)], grade=rng.integers(4, size=ROWS))
    plain = {"sep": " ", "header": False, "index": False}
    pairs.to_csv(folder / "llmjudge_test_qrel_idx.txt", **plain)
    for judge in class_readers.JUDGES:
        said = pairs["grade"].where(rng.random(ROWS) < 0.7, rng.integers(6, size=ROWS))
        pairs.assign(grade=said)[::-1].to_csv(folder / f"{judge}.txt", **plain)
    return folder


@pytest.fixture(scope="module")
def comments(tmp_path_factory):
    return readers.judged_comments(write_comments(tmp_path_factory.mktemp("comments")))


@pytest.fixture(scope="module")
def diabetes():
    return readers.diabetes(ROOT / "data/bundled/nhanes")


def test_it_goes_from_a_download_and_a_folder_to_every_table_and_figure(plan, tmp_path):
    served, option = (
        write_comments(tmp_path / "served"),
        Path("conf/real_labels/judged_comments.yaml"),
    )
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    settings = yaml.safe_load(option.read_text())
    for download in settings["downloads"]:
        path = re.split("/[0-9a-f]{40}/", download["url"])[1]
        download["url"] = f"http://127.0.0.1:{server.server_port}/{path}"
        download["sha256"] = hashlib.sha256((served / path).read_bytes()).hexdigest()
    option.write_text(yaml.safe_dump(settings | {"title": "$5 | <b>"}))
    write_pairs(Path("my pairs"))
    write_images(Path("images"))
    chosen = "real_labels=judged_comments,product_pairs,cifar10 real_labels.cifar10.folder=images"
    jobs = plan(f"{QUICK} {chosen} \"real_labels.product_pairs.folder='my pairs'\"")
    threading.Thread(target=server.serve_forever).start()
    try:
        jobs.make("download_real_labels")
    finally:
        server.shutdown()
        server.server_close()
    for job in jobs.of("all")[0].parents:
        job.run()
        assert all(Path(file).exists() for file in job.output)

    outcomes = pd.read_csv("results/quick/real_outcomes.csv")
    assert set(outcomes["way"]) == set(ways.WAYS)
    assert (outcomes[list(summaries.OUTCOMES.values())].sum(axis=1) == 2).all()
    corrections = pd.read_csv("results/quick/real_brier.csv")["way"]
    assert set(corrections) == {ways.UNCORRECTED, *ways.CORRECTIONS}
    assert pd.read_csv("results/quick/real_error_rates.csv")["rows"].dtype == int
    assert r"\$5 \| &lt;b>" in Path("results/quick/claims.md").read_text("utf-8")
    data = json.loads(Path("results/quick/provenance.json").read_bytes())["data"]
    facts = [(about["source"], about["rows"], len(about["sha256"])) for about in data.values()]
    assert facts == [("download", ROWS, 5), ("local", ROWS, 3), ("local", ROWS, 3)]


def test_diabetes_needs_no_download_and_leaves_the_papers_claims_their_page(plan):
    jobs = plan("experiment=smoke name=both real_labels=diabetes")
    assert not jobs.of("download_real_labels")
    pages = [jobs.of(rule)[0].output[0] for rule in ("claims", "real_labels_claims")]
    assert pages == ["results/both/claims.md", "results/both/real_claims.md"]


def test_a_missing_folder_is_refused_before_any_job(plan):
    with pytest.raises(SystemExit, match="there is no folder 'nowhere'"):
        plan("real_labels=diabetes real_labels.diabetes.folder=nowhere")


@pytest.mark.parametrize("wrong", [{"budget": 5000}, {"other_budgets": [5]}, {"halvings": 1}])
def test_trials_that_cannot_run_are_refused(wrong):
    trials = yaml.safe_load((ROOT / "conf/config.yaml").read_text())["label_trials"]
    with pytest.raises(wlmc.InputError, match="label_trials"):
        check_trials(trials | wrong)


@pytest.mark.parametrize(
    ("file", "spoil", "message"),
    [
        ("answer.csv", None, "has no answer.csv"),
        ("answer.csv", lambda text: text.replace("worker", "who"), "worker"),
        ("answer.csv", lambda text: text[: text.index("\n", 200)], "has no vote on"),
        ("truth.csv", lambda text: text.replace(",1\n", ",2\n", 1), "0s and 1s"),
        ("data_product", lambda _: "<html>", "a Python list on each line"),
        ("data_product", lambda text: text.replace("[3,", "[99,"), "data_product lacks"),
    ],
)
def test_a_missing_or_wrong_file_is_named(tmp_path, file, spoil, message):
    path = write_pairs(tmp_path / "pairs") / file
    if spoil:
        path.write_text(spoil(path.read_text("latin-1")), "latin-1")
    else:
        path.unlink()
    with pytest.raises(wlmc.InputError, match=message):
        readers.product_pairs(path.parent)


def test_a_judge_of_other_comments_is_refused(tmp_path):
    file = write_comments(tmp_path) / JUDGED / f"{readers.JUDGES[1]}.csv"
    pd.read_csv(file)[::-1].to_csv(file, lineterminator="\n")
    with pytest.raises(wlmc.InputError, match="in their order"):
        readers.judged_comments(tmp_path)


def test_the_faultless_score_has_no_fault_and_the_true_gaps_are_the_audits(diabetes):
    labels, cheap = wlmc.Clean(diabetes.truth), diabetes.scores["cheap"]
    assert wlmc.audit(diabetes.faultless, labels, diabetes.members).mc < 1e-12
    gaps = wlmc.audit(cheap, labels, diabetes.members).groups["gap"]
    assert diabetes.true_gaps(cheap) == pytest.approx(gaps.to_numpy())


def test_so_it_is_with_several_classes(tmp_path):
    table = class_readers.relevance(write_grades(tmp_path))
    assert (table.face_value == table.truth).mean() > 0.8
    assert set(table.cheap.stack().dropna()) == {0, 1, 2, 3}
    assert wlmc.audit(table.faultless, wlmc.Clean(table.truth), table.members).mc < 1e-12
    cheap, (_, rewritten) = (
        table.scores["cheap"],
        ways.view(table, np.arange(ROWS), ways.TRUE_RATES, 0),
    )
    gaps = wlmc.audit(cheap, wlmc.Clean(table.truth), table.members).groups["gap"]
    assert table.true_gaps(cheap) == pytest.approx(gaps.to_numpy())
    shares = wlmc.Rows.checked(cheap, rewritten, None).labels.class_weights().sum(axis=0)
    assert shares == pytest.approx(table.outcomes.mean(axis=0))


@pytest.mark.parametrize("way", [ways.TRUE_RATES, ways.ALL_GOLD])
def test_an_oracle_gets_everyones_gap_exactly(diabetes, comments, way):
    for table in (diabetes, comments):
        scores = table.scores["cheap"]
        _, labels = ways.view(table, np.arange(len(scores)), way, 0)
        assert wlmc.audit(scores, labels).groups["gap"][0] == pytest.approx(
            table.true_gaps(scores)[0]
        )


@pytest.mark.filterwarnings("ignore::wlmc.AssumptionWarning")
@pytest.mark.parametrize("way", ways.CORRECTIONS)
def test_only_the_oracles_see_true_labels_beyond_the_budget(comments, way):
    rows = np.random.default_rng(0).permutation(ROWS)
    budget = ways.corrections_for(comments, 60)[way]
    other = comments.truth.copy()
    other[rows[budget::3]] ^= True
    gaps = []
    for table in (comments, dataclasses.replace(comments, truth=other)):
        used, labels = ways.view(table, rows, way, budget)
        gaps.append(wlmc.audit(table.scores["cheap"][used], labels).groups["gap"][0])
    assert (gaps[0] != gaps[1]) == ("oracle" in way)


@pytest.mark.parametrize("way", [*ways.VARYING, *ways.BY_WLMC])
def test_a_way_with_borrowed_rates_changes_at_most_their_variation(comments, way):
    (_, own), (_, source) = (
        ways.view(comments, np.arange(ROWS), name, 60) for name in (way, ways.source_of(way))
    )
    assert own.assumptions == source.assumptions
    assert (own.variation, source.variation) == (2 if "variation 2" in way else 1, 1)


def test_a_correction_does_not_see_the_labels_that_judge_it(comments):
    fitting, judged = np.arange(ROWS).reshape(2, -1)
    hidden = dataclasses.replace(comments, truth=comments.truth ^ (np.arange(ROWS) >= ROWS // 2))
    new, again = (
        correct_real_labels.corrected(table, np.full(ROWS, 0.1), ways.ALL_GOLD, 0, fitting, judged)
        for table in (comments, hidden)
    )
    assert new.mean() > 0.3
    assert np.array_equal(new, again)


def test_a_correction_from_estimated_rates_of_no_use_leaves_the_scores(comments):
    always_wrong = dataclasses.replace(comments, face_value=~comments.truth)
    scores, halves = np.full(ROWS, 0.1), np.arange(ROWS).reshape(2, -1)
    new = correct_real_labels.corrected(always_wrong, scores, ways.ESTIMATED_RATES, 40, *halves)
    assert (new == 0.1).all()


def test_rates_of_no_use_are_counted_as_refused(comments, tmp_path):
    always_wrong = dataclasses.replace(comments, face_value=~comments.truth, votes=None)
    (tmp_path / "table").write_bytes(pickle.dumps(always_wrong))
    samples = {"faultless": 2, "cheap": 0, "gold": 0}
    settings = {"seed": 0, "budget": 40, "other_budgets": [], "rows": 200, "draws": 200}
    audit_real_labels.run(
        tmp_path / "table", tmp_path / "audits", samples=samples, class_samples={}, **settings
    )
    audits = pd.read_parquet(tmp_path / "audits")
    refused = summaries.outcomes(audits).query("refused == 2")["way"]
    assert set(refused) == {ways.TRUE_RATES, ways.ESTIMATED_RATES, *ways.VARYING}
    assert set(summaries.gap_errors(audits)["way"]) == set(audits["way"]) - set(refused)


def test_the_assumption_holds_for_even_errors_and_fails_for_uneven_ones(diabetes):
    luck = np.random.default_rng(0).random(len(diabetes.truth))
    labels = {
        "even": diabetes.truth ^ (luck < 0.01),
        "uneven": diabetes.truth & (luck < diabetes.scores["gold"]),
    }
    found = dependence.dependence(dataclasses.replace(diabetes, labels=pd.DataFrame(labels)))
    found = found.assign(table="diabetes")
    claims = real_labels_claims.even_errors(found)
    assert [claim.verdict for claim in claims] == ["holds", "holds", "fails", "fails"]
    verdicts = real_labels_claims.independence(found)["of the groups"]
    assert list(verdicts) == ["holds", "holds", "holds: it makes no such error", "fails"]


def test_too_few_rows_leave_the_assumption_undecided(comments):
    found = dependence.dependence(comments).assign(table="comments")
    assert "holds" not in {claim.verdict for claim in real_labels_claims.even_errors(found)}
    assert "holds" not in real_labels_claims.independence(found).to_numpy()


@pytest.mark.parametrize(
    ("outcome", "verdict"),
    [
        ("no fault found", "holds"),
        ("depends on the assumptions", "holds"),
        ("miscalibrated", "fails"),
        ("assumptions contradicted", "undecided"),
    ],
)
def test_a_contradiction_is_not_a_pass(outcome, verdict):
    audit = {"score": "faultless", "way": ways.FACE_VALUE, "gold_labels": 0, "outcome": outcome}
    outcomes = summaries.outcomes(pd.DataFrame([audit] * 200)).assign(table="any")
    assert next(real_labels_claims.few_false_alarms(outcomes, 300, 5000)).verdict == verdict


def test_the_interval_of_a_distance_covers_it():
    counts = np.random.default_rng(0).binomial([200, 50], [0.1, 0.3], (300, 2))
    found = [intervals.distance(intervals.share(a, 200), intervals.share(b, 50)) for a, b in counts]
    assert 0.92 < np.mean([low <= 0.2 <= high for _, low, high in found]) < 0.99
