"""What every model offers, whatever its shape."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any, Self

import pandas as pd
from numpy.typing import NDArray

from antrules.data.schema import Schema, Target
from antrules.io.files import FilePath
from antrules.model.conditions import Condition
from antrules.model.in_place import taking_lazy_frames
from antrules.model.listing import Listing
from antrules.model.storage.saving import save
from antrules.model.text.legend import legend


class Model(ABC):
    """A learnt model. Its text, its file and `predict` give the same answer on every row.

    Attributes:
        schema: The columns that it was trained on.
        origin: The learner, settings, seed and version that made it.
    """

    schema: Schema
    origin: Mapping[str, Any]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name in vars(cls).keys() & {"predict", "predict_proba", "recount"}:
            setattr(cls, name, taking_lazy_frames(vars(cls)[name]))

    @property
    @abstractmethod
    def kind(self) -> str:
        """The tag under which the model is saved."""

    @property
    @abstractmethod
    def task(self) -> str:
        """What it predicts: "classes", "amount", "survival", "labels" or "hierarchy"."""

    @property
    def exports(self) -> frozenset[str]:
        """The formats that can express it exactly."""
        return frozenset()

    @property
    @abstractmethod
    def n_rules(self) -> int:
        """The number of rules, any default included."""

    @property
    @abstractmethod
    def n_conditions(self) -> int:
        """The number of conditions. `a < x <= b` is two, and each listed category is one."""

    @property
    @abstractmethod
    def used_columns(self) -> tuple[str, ...]:
        """The columns that a table needs in order to be scored."""

    @property
    @abstractmethod
    def target_columns(self) -> tuple[str, ...]:
        """The columns of a labelled table that hold the right answers."""

    @property
    def class_targets(self) -> tuple[Target, ...]:
        """The targets whose values are classes."""
        return ()

    @property
    @abstractmethod
    def listing(self) -> Listing:
        """The rules as a reader sees them."""

    @abstractmethod
    def all_conditions(self) -> Iterator[Condition]:
        """Every plain test that the model makes."""

    @abstractmethod
    def predict(self, table: Any) -> NDArray[Any]:
        """The prediction for each row."""

    @abstractmethod
    def explain(self, table: Any) -> pd.DataFrame:
        """For each row: the `prediction`, the deciding `rule` or the `score`, and the `text` of the rules behind it."""

    @abstractmethod
    def recount(self, table: Any, labels: Any, sample_weight: Any = None) -> Self:
        """The same rules, with their figures counted on these rows."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What is particular to this kind of model, as JSON values."""

    def with_schema(self, schema: Schema) -> Self:
        """The same model, with other descriptions of the same columns."""
        return replace(self, schema=schema)  # type: ignore[type-var]

    def to_frame(self) -> pd.DataFrame:
        """The rules as a table, a row for each."""
        return self.listing.frame()

    def to_text(self) -> str:
        """The text to edit: what is printed, with the unused columns described too."""
        return self.listing.text(self._legend(self.schema.positions))

    def save(self, path: FilePath) -> None:
        """Write JSON, or text if the name ends in .txt or .rules. A failure leaves any earlier file as it was."""
        save(self, path)

    def __str__(self) -> str:
        return self.listing.text(self._legend(set(self.used_columns)))

    def __eq__(self, other: object) -> bool:
        """Models are equal when they say the same. Their origin and their unused columns do not count."""
        if not isinstance(other, Model) or (self.kind, self.to_dict()) != (other.kind, other.to_dict()):
            return False
        return all(self.schema[name] == other.schema[name] for name in self.used_columns)

    def _repr_html_(self) -> str:
        return self.listing.html(self._legend(set(self.used_columns)))

    def _legend(self, described: Collection[str]) -> list[str]:
        return list(legend(self.schema, described))


class Classifier(Model):
    """A model that predicts one class for each row."""

    target: Target

    @property
    def task(self) -> str:
        return "classes"

    @property
    def target_columns(self) -> tuple[str, ...]:
        return (self.target.name,)

    @property
    def class_targets(self) -> tuple[Target, ...]:
        return (self.target,)

    @property
    def classes(self) -> NDArray[Any]:
        """The labels, in the order of `predict_proba`'s columns."""
        return self.target.labels

    @abstractmethod
    def predict_proba(self, table: Any) -> NDArray[Any]:
        """Each class's probability for each row."""
