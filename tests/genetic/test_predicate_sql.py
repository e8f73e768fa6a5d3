"""Real databases against `predict`, on blanks, zero divisors, unseen text and rows that lie on a cut."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import sqlglot
from class_models import as_written, predicates_of, probability_of_prediction
from scorers import DATABASES, run_sql

from antrules import GeneticClassifier
from antrules.data.dataset import make_dataset
from antrules.data.frames import SPELLINGS
from antrules.data.schema import Column, Kind, Schema
from antrules.export import to_sql, to_where
from antrules.model.combiners.first_match import FirstMatch
from antrules.model.conditions import Condition, Operator
from antrules.model.predicates.expressions import Call, Name, call
from antrules.model.predicates.functions import Function
from antrules.model.rules import Rule

OWN = [
    ("gap", ["number", "number"], "number", lambda first, second: abs(first - second), "ABS({0} - {1})"),
    ("is_whole", ["number"], "boolean", lambda values: values % 1 == 0, "{0} = ROUND({0})"),
]


def awkward(seed, words, step):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "order": random.integers(-8, 9, 200) * step,
            'a "b"': random.integers(-2, 3, 200),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 9, 200), "D"),
            "size": pd.Categorical(random.choice(["s", "m", "l"], 200), ["s", "m", "l"], ordered=True),
            "word": random.choice(words, 200),
        }
    )
    return table.mask(random.random(table.shape) < 0.15).assign(flag=random.random(200) < 0.5)


WORDS = ["it's red", "it's 100%", "a_b red", "Red"]
TRAINING = awkward(0, WORDS, 0.5)
TRAINING.attrs[SPELLINGS] = {"word": {"it's red": ["IT'S RED"]}}
NEW = awkward(1, [*WORDS, "IT'S RED", "it's new", "axb", "RED"], 0.25)


@cache
def models():
    found = []
    for seed in range(3):
        learner = GeneticClassifier(["default", "arithmetic", "text", *OWN[:seed]], generations=6, random_state=seed)
        learner.fit(TRAINING, np.random.default_rng(seed).choice(["x", "y", "z"], 200))
        found += [learner.use_strategy(strategy).model_ for strategy in ("best", "vote", "list")]
    return found


def alone(predicate):
    model = models()[0]
    rules = Rule((predicate,), 0, (1.0, 0.0, 0.0)), Rule((), 1, (0.0, 1.0, 0.0))
    schema = make_dataset(TRAINING, np.arange(200) % 2).schema  # the model's own forgets what its rules do not test
    return as_written(schema, model.target, rules, FirstMatch(), syntax=model.syntax)


QUOTIENT = call(">", call("/", Name("order"), Name('a "b"')), 0.0)
ATOMS = [
    QUOTIENT,
    call("starts_with", Name("word"), "it's"),
    call("has_substring", Name("word"), "_"),
    call("has_substring", Name("word"), "red"),
    Condition("size", Operator.ABOVE, "l"),
    Condition("word", Operator.EQUALS, "Red"),
]


@pytest.mark.parametrize("dialect", DATABASES)
def test_a_database_gives_the_same_answers(dialect):
    chosen = [*models(), *map(alone, ATOMS), *(alone(call("not", atom)) for atom in ATOMS)]
    for model, rows in zip(chosen, run_sql(dialect, chosen, NEW), strict=True):
        result, expected = pd.DataFrame(rows), model.explain(NEW)
        assert result["rule"].tolist() == expected["rule"].tolist()
        assert result["prediction"].tolist() == expected["prediction"].tolist()
        assert result["probability"].astype(float).tolist() == pytest.approx(probability_of_prediction(model, NEW))


def test_not_leaves_the_unknown_unknown():
    table = pd.DataFrame({"order": [1, -1, 1, None, np.inf], 'a "b"': [1, 1, 0, 1, 1]})
    assert alone(QUOTIENT).predict(table).tolist() == list("xyyyy")
    negated = alone(call("not", QUOTIENT))
    assert negated.predict(table).tolist() == list("yxyyy")
    for dialect in ("sqlite", "duckdb"):
        assert [row["prediction"] for row in next(run_sql(dialect, [negated], table))] == list("yxyyy")


def test_each_where_clause_selects_the_rows_that_its_rule_matches():
    model = models()[1]
    with closing(sqlite3.connect(":memory:")) as connection:
        NEW.to_sql("t", connection, index_label="id")
        for predicate, clause in zip(predicates_of(model), to_where(model), strict=True):
            selected = [row for (row,) in connection.execute(f"SELECT id FROM t WHERE {clause} ORDER BY id")]
            assert selected == np.flatnonzero(alone(predicate).predict(NEW) == "x").tolist()


@pytest.mark.parametrize(("dialect", "parser"), [("sqlserver", "tsql"), ("bigquery",) * 2, ("snowflake",) * 2])
def test_the_other_dialects_parse(dialect, parser):
    query = sqlglot.parse_one(to_sql(alone(call("or", *ATOMS[:2])), dialect, columns={'a "b"': "ab"}), parser)
    assert query.named_selects == ["prediction", "rule", "probability"]


@pytest.mark.parametrize("dialect", DATABASES)
def test_an_own_function_is_given_characters_and_not_bytes(dialect):
    template = "LENGTH({0}) = 4" if dialect in ("sqlite", "duckdb") else "CHAR_LENGTH({0}) = 4"
    has_four = Function("has_four", ("text",), "boolean", np.vectorize(lambda word: len(word) == 4), template)
    model = alone(Call(has_four, (Name("word"),)))
    model = replace(model, schema=Schema((Column("word", Kind.CATEGORY, ("cafe",)),)))
    table = pd.DataFrame({"word": ["café", "Zoë", "cafe", None]})
    assert model.predict(table).tolist() == list("xyxy")
    assert [row["prediction"] for row in next(run_sql(dialect, [model], table))] == list("xyxy")
    assert "LENGTH((CAST([word] AS NVARCHAR(MAX))" in to_sql(model, "sqlserver")


def test_a_where_clause_takes_a_schema_and_other_names_for_columns():
    (clause,) = to_where(alone(QUOTIENT), table="main.loans", columns={'a "b"': "divisor"})
    with closing(sqlite3.connect(":memory:")) as connection:
        pd.DataFrame({"order": [1, -1, 4], "divisor": [1, 1, 2]}).to_sql("loans", connection, index_label="id")
        assert connection.execute(f"SELECT id FROM main.loans WHERE {clause}").fetchall() == [(0,), (2,)]
