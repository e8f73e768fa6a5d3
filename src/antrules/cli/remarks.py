"""What `fit` says about how a model came to have its shape and its cut-off."""

from collections.abc import Iterator

from antrules.model.base import Model
from antrules.model.origin import AIM, CHOICE, DECISION


def remarks(model: Model) -> Iterator[str]:
    if choice := model.origin.get(CHOICE):
        yield choice
    if decision := model.origin.get(DECISION):
        yield (
            f"For {decision['need']}={decision['share']:g}, rows are flagged from a risk of {decision['cutoff']:.2%}. "
            f"In folds that did not see them, that found {decision['recall']:.1%} of the events and flagged "
            f"{decision['flagged']:.1%} of the rows, of which {decision['precision']:.1%} were events."
        )
    if model.origin.get(AIM) == "ranking" and model.n_conditions and not choice:
        yield "This list separates risk groups. A scorecard usually ranks better: try --algorithm scorecard."
