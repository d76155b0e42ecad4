"""The ways to apply a fitted corrector. Each takes the corrector and the rows, and returns work."""

import os
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

import wlmc
from benchmarks.speed.tables import GROUPS

#: Each of an ONNX model's steps holds an array of the rows, so they go in batches.
BATCH = 20_000

Score = str | list[str]


def in_python(model: "wlmc.Corrector", rows: pd.DataFrame) -> Callable[[], object]:
    return partial(model.predict, rows["p"], rows[GROUPS])


def of_one_row(model: "wlmc.Corrector", rows: pd.DataFrame) -> Callable[[], object]:
    (request,) = rows[["p", *GROUPS]].head(1).to_dict("records")
    return partial(model.predict, request.pop("p"), request)


def in_duckdb(
    model: "wlmc.Corrector", rows: pd.DataFrame, score: Score = "p"
) -> Callable[[], np.ndarray]:
    """Planning the query is part of the work."""
    import duckdb

    database = duckdb.connect()
    database.from_df(rows).create("given")
    query = f"SELECT {model.to_sql(score)} FROM given"

    def work() -> np.ndarray:
        column = pa.table(database.sql(query)).column(0).combine_chunks()
        values = column if isinstance(score, str) else column.flatten()
        return values.to_numpy(zero_copy_only=False)

    return work


def in_onnxruntime(
    model: "wlmc.Corrector", rows: pd.DataFrame, score: Score = "p"
) -> Callable[[], np.ndarray]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Or it reports to its maker.
    import onnxruntime

    session = onnxruntime.InferenceSession(model.to_onnx(score).SerializeToString())
    kinds = {"tensor(string)": object, "tensor(double)": float}
    columns = {x.name: rows[x.name].to_numpy(kinds[x.type]) for x in session.get_inputs()}
    batches = [
        {name: column[start : start + BATCH] for name, column in columns.items()}
        for start in range(0, len(rows), BATCH)
    ]
    return lambda: np.concatenate([session.run(None, batch)[0] for batch in batches])
