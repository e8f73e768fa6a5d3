"""The steps of a construction graph in words, for a trace."""

import numpy as np

from antrules.data.dataset import Dataset
from antrules.kernels.arrays import Flags, Ints
from antrules.model.text.phrases import conjunction_text
from antrules.search.ant_miner.graphs.dag import AT_ALPHA, AT_BETA, AT_CLASS, N_EXPONENTS, Dag
from antrules.search.ant_miner.graphs.terms import NO_COLUMN, is_fixed
from antrules.search.ant_miner.state import Search
from antrules.search.ant_miner.table.decoding import conditions_of

# Stands for each step of a trail that was never reinforced.
NO_STEP = -1


class StepNames:
    def __init__(self, search: Search, dataset: Dataset) -> None:
        self._search = search
        self._dataset = dataset
        self._dag = search.layout if isinstance(search.layout, Dag) else None

    def n_choices(self, trails: Ints) -> Ints:
        if self._dag is None:
            return np.full(len(trails), self._search.trails.n_vertices)
        leading = np.where(trails < AT_BETA, N_EXPONENTS, self._dataset.n_classes)
        return np.where(trails < AT_CLASS, leading, self._dag.places["n_choices"][trails])

    def begins_rule(self, trails: Ints) -> Flags:
        """Whether each trail is that of a rule's first step. An ant passes every group of a DAG, so all count there."""
        return (trails % self._search.trails.table_size == 0) | (self._dag is not None)

    def of(self, trail: int, vertex: int) -> tuple[int, str, str]:
        """A step's table, counted from 1, where it comes from, and where it leads."""
        if self._dag is not None:
            step = "(each other)" if vertex == NO_STEP else self._place(self._dag, *_step_on(self._dag, trail, vertex))
            return 1, self._place(self._dag, trail), step
        table, position = divmod(trail, self._search.trails.table_size)
        start = "(anything)" if self._search.trails.table_size == 1 else "(start)"
        previous = self._vertex(position - 1) if position else start
        return table + 1, previous, "(each other)" if vertex == NO_STEP else self._vertex(vertex)

    def _vertex(self, vertex: int) -> str:
        """Its term, or its column if the term is chosen only as a rule grows."""
        vertices = self._search.graph.vertices
        columns = self._dataset.schema.columns
        if vertices[vertex].column == NO_COLUMN:
            return "(end)"
        if not is_fixed(vertices[vertex]):
            return columns[vertices[vertex].column].name
        conditions = conditions_of(vertices[vertex : vertex + 1], columns, self._search.ranks)
        return conjunction_text(self._dataset.schema, conditions)

    def _place(self, dag: Dag, place: int, choice: int | None = None) -> str:
        """A place of the DAG, by the choice that led there, or else by the first that does."""
        if place == 0:
            return "(start)"
        if place < AT_CLASS:
            return f"alpha = {place - AT_ALPHA + 1}" if place < AT_BETA else f"beta = {place - AT_BETA + 1}"
        target = self._dataset.target
        if place - AT_CLASS < len(target.classes):
            return f"{target.name} = {target.classes[place - AT_CLASS]}"
        if choice is None:
            choice = int(np.argmax(dag.destinations == place))
        if self._search.graph.vertices[choice].column != NO_COLUMN:
            return self._vertex(choice)
        origins = dag.places[(dag.places["first_choice"] <= choice) & (dag.places["n_choices"] > 0)]
        return f"(any {self._dataset.schema.columns[origins[-1].column].name})"


def _step_on(dag: Dag, place: int, option: int) -> tuple[int, int | None]:
    """The place that an option leads to, and its choice if it is in a column's group."""
    if place < AT_CLASS:
        group = AT_ALPHA if place == 0 else AT_BETA if place < AT_BETA else AT_CLASS
        return group + option, None
    choice = dag.places[place].first_choice + option
    return dag.destinations[choice], choice
