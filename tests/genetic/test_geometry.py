import os
import shutil
import subprocess
from contextlib import closing
from dataclasses import replace
from functools import cache

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
from class_models import as_written
from scorers import connect, run_python

from antrules import GeneticClassifier, InputError
from antrules.data.checks import UnseenCategories
from antrules.data.frames import as_frame
from antrules.data.schema import Column, Kind, Schema, Target
from antrules.export import to_sql, to_where
from antrules.model.combiners.first_match import FirstMatch
from antrules.model.combiners.vote import RuleVote
from antrules.model.outcomes.classes import Classes
from antrules.model.predicates.evaluation import Evaluator, Geography
from antrules.model.predicates.expressions import Layer, Name, call
from antrules.model.predicates.functions import BUILT_IN
from antrules.model.predicates.geometry import Members
from antrules.model.predicates.syntax import Predicates, as_tests
from antrules.model.rule_model import rule_model
from antrules.model.rules import Rule
from antrules.model.storage.loading import from_json, from_text
from antrules.model.storage.saving import to_json

SQUARE = "POLYGON ((0 0, 4 0, 4 4, 0 4, 0 0))"
OTHERS = ["POINT (1 1)", "POINT (4 2)", "LINESTRING (-1 2, 5 2)", "POLYGON ((2 2, 6 2, 6 6, 2 6, 2 2))", "POINT (7 8)"]
SHAPES = [SQUARE, *OTHERS, "LINESTRING (1 0, 1 9)", "POINT EMPTY", None]
PAIRS = pd.DataFrame([(first, second) for first in SHAPES for second in SHAPES], columns=["shape", "other"])
SCHEMA = Schema((Column("shape", Kind.CATEGORY), Column("other", Kind.CATEGORY)))
GEOGRAPHY = Geography(("shape", "other"), {"marks": Members.of(shapely.from_wkt([OTHERS[1], OTHERS[2], OTHERS[4]]))})
TOPOLOGY = [name for name, function in BUILT_IN.items() if function.group == "topology"]
LAKES = [shapely.box(1, 1, 5, 5), shapely.box(6, 5, 9, 9)]


def values(expression, table):
    return Evaluator.for_frame(SCHEMA, GEOGRAPHY, as_frame(table), [expression]).value(expression).tolist()


@cache
def towns():
    random = np.random.default_rng(0)
    sites = shapely.points(random.uniform(0, 10, (300, 2)))
    table = pd.DataFrame({"site": sites, "people": random.integers(0, 100, 300)})
    return table, shapely.intersects(sites, shapely.union_all(LAKES)) & (table["people"] >= 30)


def fitted(table, **settings):
    return GeneticClassifier(**{"layers": {"lakes": LAKES}, "random_state": 0} | settings).fit(table, towns()[1])


def test_the_square_and_its_neighbours():
    table = pd.DataFrame({"shape": SQUARE, "other": [*OTHERS, "POINT EMPTY", None]})
    expected = {"contains": [0], "covers": [0, 1], "touches": [1], "crosses": [2], "overlaps": [3], "disjoint": [4]}
    for name, rows in expected.items():
        truth = [1 if row in rows else -1 for row in range(5)]
        assert values(call(name, Name("shape"), Name("other")), table) == [*truth, 0, 0]
    assert values(call("distance", Name("shape"), Name("other")), table)[4] == 5


def test_a_layer_needs_any_member_but_disjoint_needs_all():
    table = pd.DataFrame({"shape": [SQUARE, "POINT (7 11)"]})
    expected = {"touches": [1, -1], "disjoint": [-1, 1], "distance": [0, 3], "count_intersecting": [2, 0]}
    assert {name: values(call(name, Name("shape"), Layer("marks")), table) for name in expected} == expected


def test_rules_mix_shapes_and_numbers_in_every_form_of_table(tmp_path):
    table, labels = towns()
    model = fitted(table).model_
    assert (model.predict(table) == labels).all()
    assert any("layer lakes" in text and "people" in text for text in model.to_frame()["conditions"])
    as_text = table.assign(site=shapely.to_wkt(table["site"], rounding_precision=-1))
    for header in ("layer", "Layer"):
        pd.DataFrame({header: "lakes", "outline": shapely.to_wkt(LAKES)}).to_csv(tmp_path / "layers.csv", index=False)
        assert str(fitted(as_text, layers=str(tmp_path / "layers.csv"), geometry="site").model_) == str(model)
    assert str(fitted(geopandas.GeoDataFrame(table, geometry="site")).model_) == str(model)
    assert (from_json(to_json(model)).predict(as_text) == labels).all()
    assert not list(UnseenCategories(model.schema, model.used_columns).count(as_text).notices())


def test_rows_that_weigh_nothing_have_no_influence():
    (table, labels), learner = towns(), GeneticClassifier(layers={"lakes": LAKES}, generations=5, random_state=0)
    without = learner.fit(table[100:], labels[100:]).model_
    assert learner.fit(table, labels, np.arange(300) >= 100).model_ == without


@pytest.mark.parametrize(
    ("cell", "message"),
    [("POLYGON ((0 0, 2 2, 2 0, 0 2, 0 0))", "invalid shape"), ("POINT (1", "not a shape"), (7, "not a shape")],
)
def test_a_bad_shape_is_refused_with_its_row(cell, message):
    table = towns()[0].copy()
    table.loc[2, "site"] = cell
    with pytest.raises(InputError, match=f"column 'site', row 3: .*{message}"):
        fitted(table)


def test_coordinate_systems_are_not_mixed():
    table = geopandas.GeoDataFrame(towns()[0], geometry="site", crs=4326)
    with pytest.raises(InputError, match="layer 'lakes' is in EPSG:3857, not EPSG:4326"):
        fitted(table, layers={"lakes": geopandas.GeoSeries(LAKES, crs=3857)})
    with pytest.raises(InputError, match="column 'site' is in EPSG:3857, not EPSG:4326"):
        fitted(table).predict(table.to_crs(3857))


def spatialite(script):
    command = ["sqlite3", "-bail", ":memory:"]
    load = ".load mod_spatialite\n"
    if not shutil.which("sqlite3") or subprocess.run(command, input=load, text=True, capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no SpatiaLite: source .ci/services")
    done = subprocess.run(command, input=load + ";\n".join(script) + ";", text=True, capture_output=True, check=True)
    return [tuple(map(int, line.split("|"))) for line in done.stdout.splitlines()]


def postgis(script):
    with closing(connect("postgresql")) as connection:
        cursor, rows = connection.cursor(), []
        cursor.execute("SELECT 1 FROM pg_available_extensions WHERE name = 'postgis'")
        if not cursor.fetchall():
            pytest.skip("this PostgreSQL has no PostGIS")
        for statement in ["CREATE EXTENSION IF NOT EXISTS postgis", *script]:
            cursor.execute(statement)
            rows += map(tuple, cursor.fetchall()) if cursor.description else ()
        return rows


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize(("dialect", "run"), [("sqlite", spatialite), ("postgresql", postgis)])
def test_a_spatial_database_selects_the_same_rows(dialect, run, native):
    shape, seconds = Name("shape"), (Name("other"), Layer("marks"))
    measures = [call("area", shape), call("length", shape), call("count_intersecting", shape, seconds[1])]
    measures += [call("distance", shape, second) for second in seconds]
    tests = [call(name, shape, second) for name in TOPOLOGY for second in seconds]
    tests += [call(">", measure, 1.5) for measure in measures]
    tests += [call("not", test) for test in tests]
    rules = [Rule((test,), at % 2, (1.0, 1.0), weight=0.1 + at / 100) for at, test in enumerate(tests)]
    default = Rule((), 0, (1.0, 1.0))
    model = as_written(SCHEMA, Target("class", (0, 1)), (*rules, default), RuleVote(), syntax=Predicates(GEOGRAPHY))

    def cell(wkt):
        return "NULL" if pd.isna(wkt) else f"ST_GeomFromText('{wkt}', 4326)" if native else f"'{wkt}'"

    cells = ", ".join(f"({row}, {cell(first)}, {cell(second)})" for row, first, second in PAIRS.itertuples())
    kind = "GEOMETRY" if native else "TEXT"
    script = [f"CREATE TEMPORARY TABLE t (id INTEGER, shape {kind}, other {kind})", f"INSERT INTO t VALUES {cells}"]
    script += [
        f"SELECT {at}, id FROM t WHERE {clause} ORDER BY id" for at, clause in enumerate(to_where(model, dialect))
    ]
    script += [f"SELECT id, prediction, rule FROM ({to_sql(model, dialect, keep=['id'])}) AS scored ORDER BY id"]
    matches = [(at, row) for at, test in enumerate(tests) for row, truth in enumerate(values(test, PAIRS)) if truth > 0]
    assert run(script) == [*matches, *model.explain(PAIRS)[["prediction", "rule"]].itertuples(name=None)]
    with pytest.raises(InputError, match="SpatiaLite"):
        to_sql(model, "mysql")


def test_spatialite_refuses_text_that_is_no_shape():
    is_large = call(">", call("area", Name("shape")), 1.0)
    rules = (Rule((is_large,), 1, (1.0, 1.0), weight=1.0), Rule((), 0, (1.0, 1.0)))
    model = as_written(SCHEMA, Target("class", (0, 1)), rules, RuleVote(), syntax=Predicates(GEOGRAPHY))
    script = ["CREATE TABLE t AS SELECT 'POINT(1' AS shape", to_sql(model)]
    with pytest.raises(subprocess.CalledProcessError) as failure:
        spatialite(script)
    assert "a cell of shape is not a shape" in failure.value.stderr


def with_one_rule(test):
    rules = [Rule(as_tests(test), 0, (1.0, 0.0)), Rule((), 1, (0.0, 1.0))]
    syntax = Predicates(replace(GEOGRAPHY, crs="EPSG:4326"))
    return rule_model(SCHEMA, rules, Classes(Target("y", ("a", "b")), (1.0, 1.0)), FirstMatch(), syntax)


@pytest.mark.parametrize("other", [Name("other"), Layer("marks")])
def test_text_and_python_keep_every_function_on_shapes(other):
    shape = Name("shape")
    measures = [call("area", shape), call("length", shape), call("distance", shape, other)]
    measures.append(call("count_intersecting", shape, Layer("marks")))
    tests = [*(call(name, shape, other) for name in TOPOLOGY), *(call(">", each, 1.0) for each in measures)]
    for test in [*tests, *(call("not", test) for test in tests)]:
        model = with_one_rule(test)
        copy = from_text(model.to_text())
        expected = model.predict(PAIRS).tolist()
        assert copy == model and copy.syntax.geography.crs == "EPSG:4326"
        assert copy.predict(PAIRS).tolist() == expected
        assert [row["prediction"] for row in run_python(model, PAIRS)] == expected


def test_printed_rules_say_that_they_lack_a_layers_shapes():
    with pytest.raises(InputError, match="line 3: the shapes of layer 'marks' are absent"):
        from_text(str(with_one_rule(call("within", Name("shape"), Layer("marks")))))
