"""The audit of a table that stays in its file or its engine."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wlmc.auditing.auditor import warned
from wlmc.auditing.evidence import Digested
from wlmc.auditing.result import Audit
from wlmc.auditing.settings import Settings
from wlmc.errors import InputError
from wlmc.io.reading import table_file
from wlmc.io.sources import natural_engine
from wlmc.io.steady import Steady, steadily
from wlmc.io.table import Dialect
from wlmc.labels import Clean, Gold, Pconf, Soft, Supervision
from wlmc.stats import pooled
from wlmc.stats.columns import has_fixed_steps
from wlmc.tables import atoms
from wlmc.tables.engines import Engine, Frame, Query, TooManyEntries
from wlmc.tables.gold import gold_evidence
from wlmc.tables.regimes import Regime, needs_rows, not_as_they_stand
from wlmc.tables.survey import Named, Survey, extremes, of_column, range_query

#: The most distinct labels, of a regime whose labels are not numbers as they stand.
MAX_KINDS = 100


def audit_table(
    source: Any,
    *,
    score: str,
    label: str | Sequence[str],
    groups: str | Sequence[str] | None = None,
    supervision: Callable[[Any], Supervision] = Clean,
    sample_weight: str | None = None,
    logits: bool = False,
    clusters: None = None,
    strata: None = None,
    **audit_options: Any,
) -> Audit:
    """Audit a table of any length. Only sums of its rows are ever in memory.

    The table is gone over a few times, so it must give the same rows each time.

    Parameters
    ----------
    source : path or table
        A file, a folder of Parquet files, or a table of DuckDB, Polars, Dask, Spark, pandas or
        Arrow.
    score : str
        The name of the column of scores.
    label : str or list of str
        The column that ``supervision`` is given, as a pandas series. For a list it gets a frame.
    groups : list of str, optional
        The names of the group columns.
    supervision : callable
        Makes `Clean`, `Soft`, `Noisy`, `PU`, `UU`, `Pconf`, `Contaminated` or `Gold` labels,
        treating each row by itself. Rates may be `Estimated`.
    sample_weight : str, optional
        The name of the column of weights.
    logits : bool
        Whether the scores are logits.
    clusters, strata : None
        Refused, as is all else that needs the rows in memory.
    **audit_options
        The other keywords of `audit`. The witnesses must be `Bins` or `Thresholds`.

    Returns
    -------
    Audit
        The estimates that `audit` would give.

    Examples
    --------
    >>> import pandas as pd, wlmc
    >>> table = pd.DataFrame({"p": 0.2, "flagged": [1, 0, 0, 0] * 250, "site": ["a", "b"] * 500})
    >>> result = wlmc.audit_table(
    ...     table,
    ...     score="p",
    ...     label="flagged",
    ...     groups=["site"],
    ...     supervision=lambda y: wlmc.PU(y, design="one-sample", label_frequency=0.8),
    ... )
    >>> result.status, result.groups["gap"].round(4).tolist()
    ('miscalibrated', [0.1125, 0.425, -0.2])
    """
    for argument, given in {"clusters": clusters, "strata": strata}.items():
        if given is not None:
            raise needs_rows(argument, f"a design with {argument}")
    settings = Settings.checked(**audit_options)
    if not has_fixed_steps(settings.witnesses):
        raise needs_rows("witnesses", type(settings.witnesses).__name__)
    group_names = [] if groups is None else names_of("groups", groups)
    weights = [] if sample_weight is None else names_of("sample_weight", [sample_weight])
    names = [*names_of("score", [score]), *names_of("label", label), *group_names, *weights]
    regime = Regime.of(supervision, label)
    named = Named(score, list(dict.fromkeys(group_names)), sample_weight, logits)
    if not isinstance(source, str | os.PathLike):
        return warned(evidence_of(Frame(names, source), named, settings, regime).audit())

    def of_file(columns: Steady) -> Digested:
        engine = natural_engine(columns, names, numbers=[score, *weights])
        return evidence_of(engine, named, settings, regime)

    with table_file(Path(source), Dialect()) as file:
        return warned(steadily(file, of_file).audit())


def names_of(argument: str, given: Any) -> list[str]:
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise InputError(argument, "must name columns of the table")
    return list(names)


def evidence_of(engine: Engine, named: Named, settings: Settings, regime: Regime) -> Digested:
    if regime.kind is Gold:
        return gold_evidence(engine, named, settings, regime)
    is_number = regime.kind in (Soft, Pconf) and len(regime.passed) == 1
    survey, observed, labels_of = (of_numbers if is_number else of_kinds)(
        engine, named, settings, regime
    )
    summed = atoms.summed_atoms(survey, observed)
    kind, kinds = atoms.kinds_of(summed, list(observed.keys))
    family, digest = atoms.digest_of(survey, observed.factors(survey), summed, kind)
    return Digested(settings, family, pooled(labels_of(kinds), digest), digest)


#: A survey, how the labels enter the atoms, and a function from the kinds' keys to their labels.
Planned = tuple[Survey, atoms.Observed, Callable[[pd.DataFrame], Supervision]]


def of_kinds(engine: Engine, named: Named, settings: Settings, regime: Regime) -> Planned:
    """For labels of a few distinct values, which are all that the user's function need see."""
    keys = {f"label_{i}": engine.column(name) for i, name in enumerate(regime.columns)}
    cause = f"has over {MAX_KINDS} different values. Only Soft, Pconf and Gold can take so many, "
    refusal = TooManyEntries("label", cause + "and only from columns as they stand")
    query = Query(keys, most=MAX_KINDS, refusal=refusal, about=regime.columns)
    survey = Survey.of(engine, named, settings, {"labels": query}, {})

    def labels_of(kinds: pd.DataFrame) -> Supervision:
        with of_column(", ".join(regime.columns)):
            return regime.of_kinds(kinds[list(keys)].set_axis(regime.columns, axis=1))

    # Before the long pass, so that a mistake is found early.
    found = survey.answers["labels"].sort_values(list(keys), ignore_index=True)
    kinds = labels_of(found).form().kinds()
    assert kinds is not None
    if kinds.estimate is not None or kinds.mass is not None:
        raise not_as_they_stand()
    return survey, atoms.Observed(keys), labels_of


def of_numbers(engine: Engine, named: Named, settings: Settings, regime: Regime) -> Planned:
    """For `Soft` and `Pconf`, whose labels the engine can use as they stand."""
    regime = regime.narrowed()
    (name,) = (name for own in regime.passed.values() for name in own.values())
    numbers = engine.numbers(name)
    survey = Survey.of(engine, named, settings, {"labels": range_query(numbers)}, {})
    limits = extremes(survey.answers["labels"])
    regime.check_passes(engine.head(regime.columns))
    regime.check_passes(pd.DataFrame({name: limits}))
    with of_column(name):
        labels = regime.of_kinds(pd.DataFrame({name: limits}))
    is_soft = regime.kind is Soft
    observed = atoms.Observed(estimate=numbers) if is_soft else atoms.Observed(mass=1 / numbers)
    return survey, observed, lambda kinds: labels[np.ones(len(kinds), dtype=int)]
