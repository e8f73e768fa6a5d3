"""Arrow tables, and the lazy frames of polars, Dask and Spark."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from distributed import Client
from scorers import spark_session

from antrules import AntRulesClassifier, InputError, evaluate, make_learner, open_table, read_table


@pytest.fixture(scope="module")
def cluster():
    settings = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with Client(processes=False, protocol="inproc", **settings) as client:
        yield client


@pytest.fixture(params=["polars", "dask"])
def make_lazy(request):
    if request.param == "polars":
        return lambda rows: pl.from_pandas(rows).lazy()
    request.getfixturevalue("cluster")
    return lambda rows: dd.from_pandas(rows, npartitions=2)


def collected(frame):
    if isinstance(frame, pl.LazyFrame):
        return frame.collect().to_pandas()
    return frame.compute() if isinstance(frame, dd.DataFrame) else frame.toPandas()


def check_frame(frame, table, model):
    """`frame` holds `table` without its key."""
    learner = AntRulesClassifier(random_state=0).fit(frame, "outcome")
    assert learner.model_.rules == model.rules
    scores = collected(learner.predict_proba(frame))
    assert list(scores) == [*table.columns[1:], "prediction", "rule", "probability(bad)", "probability(good)"]
    assert len(scores) == len(table) and scores["prediction"].tolist() == model.predict(scores).tolist()
    np.testing.assert_allclose(scores.iloc[:, -2:], model.predict_proba(scores))
    with open_table(frame, sample=1000) as source:
        learnt = learner.fit(source, "outcome").model_
    assert learnt.rules == learnt.recount(table, table["outcome"]).rules
    assert learner.held_out_.results.n_rows == len(table) - learnt.origin["sample"]["rows"]
    assert learner.held_out_.results.accuracy > 0.96


def test_a_lazy_frame_gives_the_same_rules_and_scores(make_lazy, table, model):
    frame = make_lazy(table.drop(columns="row_id"))
    check_frame(frame, table, model)
    expected = evaluate(model, table, table["outcome"])
    assert evaluate(model, frame, "outcome").confusion.tolist() == expected.confusion.tolist()
    assert model.recount(frame, "outcome") == model.recount(table, table["outcome"])


def test_a_spark_frame_gives_the_same_rules_and_scores(table, model, tmp_path):
    spark = spark_session()
    table.drop(columns="row_id").to_parquet(tmp_path / "t.parquet", coerce_timestamps="us")
    views = spark.sql("SHOW VIEWS").count()
    check_frame(spark.read.parquet(str(tmp_path)), table, model)
    assert spark.sql("SHOW VIEWS").count() == views


def test_labels_may_be_lazy_too(make_lazy, table, model):
    frame = make_lazy(table.drop(columns="row_id"))
    if isinstance(frame, pl.LazyFrame):
        inputs, labels = frame.drop("outcome"), frame.select("outcome")
    else:
        inputs, labels = frame.drop(columns="outcome"), frame["outcome"]
    assert AntRulesClassifier(random_state=0).fit(inputs, labels).model_.rules == model.rules
    with pytest.raises(InputError, match="y must be the name of one of its columns"):
        AntRulesClassifier().fit(inputs, table["outcome"])


def test_scoring_computes_nothing_until_asked(table, model):
    def fail(_):
        raise ZeroDivisionError

    in_dask = dd.from_pandas(table, npartitions=2)
    in_polars = pl.from_pandas(table).lazy()
    for frame in (in_dask.map_partitions(fail, meta=in_dask._meta), in_polars.map_batches(fail)):
        scores = model.predict(frame)
        with pytest.raises(ZeroDivisionError):
            collected(scores)


def test_polars_can_filter_and_select_the_scores(table, model):
    scores = model.predict(pl.from_pandas(table).lazy()).filter(pl.col("prediction") == "bad").select("row_id")
    expected = table["row_id"][model.predict(table) == "bad"].tolist()
    assert [scores.collect(engine=engine)["row_id"].to_list() for engine in ("in-memory", "streaming")] == [
        expected
    ] * 2


def test_a_part_may_be_blank_throughout_a_column(make_lazy, table):
    rows = table[["age", "home", "outcome"]].head(200).assign(outcome=lambda rows: rows["age"] > 40)
    tree = make_learner("c45").fit(rows[["age", "home"]], rows["outcome"]).model_
    scores = collected(tree.predict(make_lazy(rows.assign(age=np.nan))))
    assert scores["prediction"].nunique() == 1


def test_an_arrow_table_is_read_as_parquet_is(table, tmp_path):
    table.to_parquet(tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(read_table(pa.Table.from_pandas(table)), read_table(tmp_path / "t.parquet"))
