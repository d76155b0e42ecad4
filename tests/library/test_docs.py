import doctest
import re
from importlib import import_module

import pytest
from support import ROOT

import wlmc

MODULES = [
    "auditing.auditor",
    "auditing.comparison",
    "auditing.error_rates",
    "choosing",
    "estimated",
    "supervision.annotators.labels",
    "supervision.gold.labels",
    "correction.boosting",
    "correction.multicalibrator.estimator",
    "scikit",
    "witnesses",
]


@pytest.mark.parametrize("module", MODULES)
def test_the_examples_in_docstrings_run(module):
    outcome = doctest.testmod(import_module(f"wlmc.{module}"))
    assert outcome.attempted and not outcome.failed


def test_the_reference_has_every_public_name():
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [name for name in wlmc.__all__ if not re.search(rf"`(wlmc\.)?{name}\b", reference)] == []


def test_every_link_leads_to_a_file():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
        assert [link for link in links if not (page.parent / link).exists()] == [], page
