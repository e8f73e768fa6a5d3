"""What every model offers, whatever its shape."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from html import escape
from typing import Any, ClassVar, Self

import pandas as pd
from numpy.typing import NDArray

from antrules.data.schema import Schema, Target
from antrules.errors import InputError
from antrules.io.files import FilePath
from antrules.model.text.page import Page


class Model(ABC):
    """A learnt model. Its text, its file and `predict` give the same answer on every row.

    Attributes:
        kind: The tag under which the model is saved.
        exports: The formats that can express it exactly.
        title: A regular expression for the first line of its text, if that text can be read back.
        schema: The columns that it was trained on.
        origin: The learner, settings, seed and version that made it.
    """

    kind: ClassVar[str]
    exports: ClassVar[frozenset[str]] = frozenset()
    title: ClassVar[str | None] = None
    schema: Schema
    origin: Mapping[str, Any]

    @property
    @abstractmethod
    def n_rules(self) -> int:
        """The number of rules, the default included."""

    @property
    @abstractmethod
    def n_conditions(self) -> int:
        """The number of conditions. `a < x <= b` is two, and each listed category is one."""

    @property
    @abstractmethod
    def used_columns(self) -> tuple[str, ...]:
        """The columns that a table needs in order to be scored."""

    @abstractmethod
    def predict(self, table: Any) -> NDArray[Any]:
        """The prediction for each row."""

    @abstractmethod
    def explain(self, table: Any) -> pd.DataFrame:
        """For each row: the `prediction`, the number of the `rule` that decided, and its `text`."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The rules as a table, a row for each."""

    @abstractmethod
    def __str__(self) -> str: ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What is particular to this kind of model, as JSON values."""

    @classmethod
    @abstractmethod
    def from_dict(cls, content: Mapping[str, Any], schema: Schema, origin: Mapping[str, Any]) -> Self:
        """The reverse of `to_dict`."""

    def to_text(self) -> str:
        """The text to edit: what is printed, with the unused columns described too."""
        return str(self)

    @classmethod
    def from_page(cls, page: Page) -> Self:
        """The reverse of `to_text`, and of printing."""
        raise InputError(f"a {cls.kind} model cannot be read from text")

    @property
    def target_columns(self) -> tuple[str, ...]:
        """The columns of a labelled table that hold the right answers."""
        raise InputError(f"a {self.kind} model does not name its target")

    def recount(self, table: Any, labels: Any, sample_weight: Any = None) -> Self:
        """The same rules, with their figures counted on these rows."""
        raise InputError(f"a {self.kind} model cannot be recounted")

    def __eq__(self, other: object) -> bool:
        """Models are equal when they say the same. Their origin and their unused columns do not count."""
        if not isinstance(other, Model) or (self.kind, self.to_dict()) != (other.kind, other.to_dict()):
            return False
        return all(self.schema[name] == other.schema[name] for name in self.used_columns)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"

    def save(self, path: FilePath) -> None:
        """Write JSON, or text if the name ends in .txt or .rules. A failure leaves any earlier file as it was."""
        from antrules.model.storage.files import save  # storage knows every kind of model

        save(self, path)


class Classifier(Model):
    """A model that predicts one class for each row."""

    target: Target

    @property
    def target_columns(self) -> tuple[str, ...]:
        return (self.target.name,)

    @property
    @abstractmethod
    def classes(self) -> NDArray[Any]:
        """The labels, in the order of `predict_proba`'s columns."""

    @abstractmethod
    def predict_proba(self, table: Any) -> NDArray[Any]:
        """Each class's probability for each row. The predicted class always has the highest."""
