"""Ant-Miner on a stream."""

from dataclasses import replace
from typing import Any, Self

from antrules.data.dataset import encode_labels
from antrules.data.frames import as_frame, as_series
from antrules.io.batches import encode_batch
from antrules.learners.ant_miner import describe_variant, new_tracer
from antrules.learners.base import ClassLearner, warn_of_column_vector
from antrules.model.profile import with_profile
from antrules.model.retention import without_rare_values
from antrules.model.rule_model import RuleClassifier
from antrules.parameters import require_number, require_whole
from antrules.search.ant_miner.recipes.recipe import Recipe
from antrules.search.ant_miner.recipes.variants import OTHER_TASKS
from antrules.search.ant_miner.tasks.stream import Stream
from antrules.search.ant_miner.trace import Callback
from antrules.search.shared.history import history_frame

_VARIANT = OTHER_TASKS["sant-miner"]


class StreamAntMinerClassifier(ClassLearner):
    """sAnt-Miner: a rule list that follows a stream through `partial_fit`, in bounded memory.

    The latest rows are kept in a buffer. Every so often, or when one class has been wrong too often, a short search
    starts from the pheromone, archives and list that the last one left. New categories and classes may arrive at
    any time.

    Args:
        buffer_size: How many of the latest rows a search sees. Larger suits a steady stream.
        search_every: The most rows between two searches.
        trigger: Search early when one class's errors exceed this share of `search_every`.
        half_life: Twice in so many rows, the cuts move to suit the buffer, with rows this old weighing half. That
            follows gradual drift between searches. None leaves the cuts alone.
        n_ants: Ants in an iteration. Here and in the next three, None takes the variant's value.
        iterations: The most iterations in a search.
        archive_size: How many of the best solutions are kept.
        min_cases: The fewest rows behind a rule.
        trace: As for `AntMinerClassifier`, for the searches of one call.
        callback: Likewise.
        max_time: Seconds allowed to each call.
        n_jobs: Threads; -1 is every core. The rules do not depend on it.
        progress: Show progress on a terminal once a call has taken a second.
        random_state: The seed.

    Attributes:
        model_: The current rules, counted on the last buffer.
    """

    model_: RuleClassifier

    def __init__(
        self,
        buffer_size: int = 1000,
        search_every: int = 500,
        trigger: float = 0.2,
        half_life: int | None = 200,
        *,
        n_ants: int | None = None,
        iterations: int | None = None,
        archive_size: int | None = None,
        min_cases: float | None = None,
        trace: bool = False,
        callback: Callback | None = None,
        max_time: float | None = None,
        n_jobs: int | None = None,
        progress: bool = True,
        random_state: Any = None,
    ) -> None:
        self.buffer_size = buffer_size
        self.search_every = search_every
        self.trigger = trigger
        self.half_life = half_life
        self.n_ants = n_ants
        self.iterations = iterations
        self.archive_size = archive_size
        self.min_cases = min_cases
        self.trace = trace
        self.callback = callback
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:  # type: ignore[override]
        """Start again, and take the rows as a stream in their order. The model describes the latest of them."""
        for learnt in ("stream_", "model_"):
            if hasattr(self, learnt):
                delattr(self, learnt)
        return self.partial_fit(X, y)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Take the next rows. `classes` is optional: it only declares classes before they arrive."""
        if hasattr(self, "stream_"):
            frame = self._checked(X)
            stream = self.stream_
            schema = self._schema
            known = self.model_.target
        else:
            frame = as_frame(X)
            stream = self._new_stream()
            schema = None
            known = None
            if classes is not None:
                known = encode_labels(as_series(classes).rename(getattr(y, "name", None)))[0]
        batch = encode_batch(frame, y, schema, known)
        earlier = stream.model
        warn_of_column_vector(y)
        tracer = new_tracer(self.trace, self.callback)
        with self._crew() as crew:
            model = stream.learn(batch, crew, tracer)
        self.trace_ = tracer.trace()
        self.stream_: Stream = stream
        self._schema: Any = batch.schema
        if earlier is None:
            self._adopt(model, stream.recent_rows, frame, stream.seed)
        elif model is not earlier:
            model = with_profile(replace(model, origin=self.model_.origin), stream.recent_rows)
            self.model_ = without_rare_values(model, stream.recent_rows)
        self.classes_ = self.model_.classes
        return self

    @property
    def history_(self) -> Any:
        """The best quality in each iteration of the latest five searches."""
        return history_frame(self.stream_.histories)

    def describe(self) -> str:
        return describe_variant(_VARIANT, self._recipe(), self.get_params())

    def _new_stream(self) -> Stream:
        require_whole("buffer_size", self.buffer_size, 2)
        require_whole("search_every", self.search_every, 1)
        require_number("trigger", self.trigger, 0, 1)
        if self.half_life is not None:
            require_whole("half_life", self.half_life, 1)
        sizes = int(self.buffer_size), int(self.search_every)
        return Stream(self._recipe(), *sizes, self.trigger, self.half_life, self._seed())

    def _recipe(self) -> Recipe:
        return _VARIANT.recipe.changed(
            {name: getattr(self, name) for name in ("n_ants", "iterations", "archive_size", "min_cases")}
        )
