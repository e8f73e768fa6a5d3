"""The rows that `fit` searches: a whole table, or a sample of a large one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from antrules.cli.tables import Reading, naming_source, read_options
from antrules.cli.training import Roles, prepare
from antrules.io.engines.base import Engine, Fetched
from antrules.io.engines.opening import in_engine
from antrules.io.reading import find_name, read_table
from antrules.io.sources import source_name
from antrules.study.sources import target_columns
from antrules.study.tables import Table

if TYPE_CHECKING:
    from antrules.pushdown.learning import Sampled

_WEIGHT = "antrules weight"
_FIRST_ROWS = 10_000


@dataclass(frozen=True)
class WholeTable:
    data: Path
    frame: pd.DataFrame

    def first_rows(self) -> pd.DataFrame:
        return self.frame

    def prepared(
        self, task: str, targets: Sequence[str], use: Sequence[str], roles: Roles, _: int
    ) -> tuple[Table, None]:
        with naming_source(self.data):
            return prepare(self.frame, source_name(self.data.name), task, targets, use, roles), None


@dataclass(frozen=True)
class LargeTable:
    data: Path
    engine: Engine
    ignore: Sequence[str]
    categorical: Sequence[str]
    options: dict[str, Any]

    def first_rows(self) -> pd.DataFrame:
        """Enough to show what kind of values each column holds."""
        with self.engine.named_in_errors():
            rows = Fetched(self.engine, self.engine.first_rows(self.engine.names, _FIRST_ROWS))
            return read_table(rows, ignore=self.ignore, categorical=self.categorical, **self.options)

    def prepared(
        self, task: str, targets: Sequence[str], use: Sequence[str], roles: Roles, seed: int
    ) -> tuple[Table, "Sampled"]:
        """A sample, whose weights restore the shares of the classes."""
        from antrules.pushdown.learning import sampled  # a file needs none of it

        engine = self.engine
        with engine.named_in_errors():
            ignored = {find_name(name, engine.names) for name in self.ignore}
            columns = [name for name in engine.names if name not in ignored]
            others = [roles.group, roles.order, roles.weight]
            asked: list[str | None] = [*targets] or [None]
            names = [name for target in asked for name in target_columns(columns, target, roles.duration, others)]
            sample = sampled(engine, names, task, seed, roles.weight, self.ignore, self.categorical, **self.options)
            frame = sample.frame.drop(columns=[roles.weight] if roles.weight and roles.weight not in use else [])
            frame = frame.assign(**{_WEIGHT: sample.weights})
            table = prepare(frame, self.data.name, task, targets, use, replace(roles, weight=_WEIGHT))
        return replace(table, notices=(sample.notice, *table.notices)), sample


@contextmanager
def training_rows(
    data: Path, reading: Reading | None, sample: int | None, ignore: Sequence[str], categorical: Sequence[str]
) -> Iterator[WholeTable | LargeTable]:
    options = read_options(reading)
    with in_engine(data, reading or Reading(), sample=sample) as engine:
        if engine is not None and engine.needs_sample:
            yield LargeTable(data, engine, ignore, categorical, options)
            return
        frame = read_table(engine or data, ignore=ignore, categorical=categorical, **options)
    yield WholeTable(data, frame)
