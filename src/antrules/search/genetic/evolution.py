"""A whole run: the niches evolve side by side, and their archives become predicates."""

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.weights import as_evidence
from antrules.errors import InputError
from antrules.kernels.arrays import Floats
from antrules.kernels.threads import threaded_map
from antrules.model.predicates.evaluation import Evaluator
from antrules.model.predicates.expressions import node_count
from antrules.search.genetic.decoding import decode
from antrules.search.genetic.narrowing import Narrower
from antrules.search.genetic.niches import Niche, lack_diversity
from antrules.search.genetic.problem import Encoding
from antrules.search.genetic.settings import EvolutionSettings, FunctionSet
from antrules.search.genetic.strategies import Archive, Candidate
from antrules.search.genetic.terminals import list_terminals
from antrules.search.shared.crew import Crew

_ROWS_FOR_THREADS = 5000  # with fewer, a generation is mostly Python, and threads only queue for the GIL


def evolve(
    dataset: Dataset,
    evaluator: Evaluator,
    functions: FunctionSet,
    settings: EvolutionSettings,
    class_weights: tuple[float, ...] | None,
    seed: int,
    crew: Crew,
) -> tuple[Archive, Floats]:
    """The final archive, and each class's highest effectiveness in each generation."""
    evidence = as_evidence(dataset)
    terminals = list_terminals(evidence, evaluator.geography, functions)
    encoding = Encoding(evidence, evaluator, terminals, functions, settings, class_weights)
    candidates, history = _search(encoding, settings, dataset.n_classes, seed, crew)
    narrower = Narrower([each.predicate for each in candidates], evaluator, functions, settings)
    return Archive(candidates, narrower, evidence, dataset.all_weights, evaluator, class_weights), history


def _search(
    encoding: Encoding, settings: EvolutionSettings, n_classes: int, seed: int, crew: Crew
) -> tuple[list[Candidate], Floats]:
    if not encoding.features and not encoding.flags:  # nothing varies
        return [], np.empty((0, n_classes))
    smallest = min([*(encoding.problem.features.sizes + 2), *encoding.problem.flags.sizes])
    if smallest > settings.max_nodes or (smallest > 1 and settings.max_depth < 2):
        raise InputError("no test fits within max_nodes and max_depth; `x > 3` takes three nodes on two levels")
    niches = [Niche(encoding.problem, settings, label, seed) for label in range(n_classes)]
    crew.off_the_clock(niches[0].load_kernels)
    history = _run(niches, settings.generations, crew, encoding.evaluator.n_rows >= _ROWS_FOR_THREADS)
    candidates = [each for label, niche in enumerate(niches) for each in _candidates(encoding, niche, label)]
    return candidates, history


def _run(niches: list[Niche], generations: int, crew: Crew, is_large: bool) -> Floats:
    history = []
    with threaded_map(crew.n_threads if is_large else 1) as each:
        try:
            for _ in range(generations + 1):
                list(each(Niche.advance, niches))
                starved = lack_diversity(np.array([niche.diversity for niche in niches]))
                list(each(Niche.revive, [niche for niche, needs in zip(niches, starved, strict=True) if needs]))
                history.append([niche.best for niche in niches])
                if crew.seconds_left <= 0:
                    break
        except BaseException:
            for niche in niches:
                niche.abandoned = True
            raise
    return np.array(history)


def _candidates(encoding: Encoding, niche: Niche, label: int) -> list[Candidate]:
    """The niche's archive, smallest first. Decoding can shorten a rule, so the front is found afresh."""
    found = [
        (node_count(predicate, encoding.evaluator.schema), float(score["effectiveness"]), predicate)
        for tree, score in zip(*niche.pruned_archive(), strict=True)
        if (predicate := decode(encoding, tree)) is not None
    ]
    candidates = []
    best = 0.0
    for nodes, effectiveness, predicate in sorted(found, key=lambda rule: (rule[0], -rule[1])):
        candidates.append(Candidate(predicate, label, effectiveness, nodes, on_front=effectiveness > best))
        best = max(best, effectiveness)
    return candidates
