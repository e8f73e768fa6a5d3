"""What to try when a fit disappoints. Only settings that the learner has, and that can still move, are named."""

from collections.abc import Mapping
from typing import Any


class NoRuleWarning(UserWarning):
    """The model gives every row the same answer."""


def no_rule_message(settings: Mapping[str, Any]) -> str:
    remedies = _looser_limits(settings)
    if "complexity" in settings:
        remedies.append(f"complexity={4 * settings['complexity']:g}")
    if settings.get("prune") is True:
        remedies.append("prune=False")
    advice = f"To accept weaker evidence, set {' or '.join(remedies)}. " if remedies else ""
    return f"No rule was found, so every row gets the same answer. {advice}More rows or other columns may help."


def rare_class_remedies(settings: Mapping[str, Any], n_classes: int) -> list[str]:
    if "min_recall" in settings:
        return ["cutoff", "costs", "min_recall", "max_flagged"] if n_classes == 2 else ["costs"]
    can_balance = "class_weight" in settings and settings["class_weight"] is None
    return ["class_weight=balanced"] * can_balance + _looser_limits(settings)


def _looser_limits(settings: Mapping[str, Any]) -> list[str]:
    remedies = [f"a higher {name}" for name in ("max_rules", "max_size") if settings.get(name) is not None]
    min_cases = settings.get("min_cases", 1)
    if min_cases is None or min_cases > 1:  # None stands for a variant's own value
        remedies.append("min_cases=1")
    return remedies
