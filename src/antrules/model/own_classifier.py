"""A user's own fitted classifier in the place of a model. It predicts, but has no rules to show or save."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Any, NoReturn

from numpy.typing import NDArray

from antrules.data.schema import Schema, Target
from antrules.errors import InputError
from antrules.model.base import Classifier
from antrules.model.conditions import Condition


@dataclass(frozen=True, eq=False)
class OwnClassifier(Classifier):
    kind = "own-classifier"

    schema: Schema
    target: Target
    estimator: Any
    origin: Mapping[str, Any] = field(default_factory=dict)

    @property
    def classes(self) -> NDArray[Any]:
        return self.estimator.classes_

    @property
    def n_rules(self) -> int:
        return 0

    @property
    def n_conditions(self) -> int:
        return 0

    @property
    def used_columns(self) -> tuple[str, ...]:
        return tuple(self.schema.positions)

    def predict(self, table: Any) -> NDArray[Any]:
        return self.estimator.predict(table)

    def predict_proba(self, table: Any) -> NDArray[Any]:
        return self.estimator.predict_proba(table)

    def explain(self, table: Any) -> NoReturn:
        self._refuse("has no rules to explain")

    @property
    def listing(self) -> NoReturn:
        self._refuse("has no rules to list")

    def recount(self, table: Any, labels: Any, sample_weight: Any = None) -> NoReturn:
        self._refuse("has no rules to recount")

    def to_dict(self) -> NoReturn:
        self._refuse("JSON cannot hold; pickle the estimator instead")

    def all_conditions(self) -> Iterator[Condition]:
        return iter(())

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OwnClassifier) and self.estimator is other.estimator

    def __str__(self) -> str:
        return str(self.estimator)

    def _refuse(self, reason: str) -> NoReturn:
        raise InputError(f"this model is your own {type(self.estimator).__name__}, which {reason}")
