"""Scorecards as formulas. Odds are a product with a factor for each line, since not every database has powers."""

from collections.abc import Sequence

from antrules.errors import InputError
from antrules.export.code.class_translation import largest, named_probabilities, pick
from antrules.export.code.program import (
    Arithmetic,
    Compare,
    Extreme,
    First,
    Formula,
    Lookup,
    Product,
    Program,
    Reading,
    Step,
    Sum,
    When,
)
from antrules.model.conditions import Condition, Operator
from antrules.model.outcomes.points.amount import Amount
from antrules.model.outcomes.points.base import PointsRule, score_range
from antrules.model.outcomes.points.risk import Risk
from antrules.model.outcomes.points.several_classes import ClassScores
from antrules.model.outcomes.points.survival import Survival
from antrules.model.rule_model import RuleModel
from antrules.model.rules import TIE_MARGIN
from antrules.model.text.phrases import number_text

_MOST_SCORES = 5000  # each is a branch of a look-up


def risk_program(outcome: Risk, model: RuleModel) -> Program:
    flags = _flags(model.rules)
    score = Step("score", _total(0, flags, model.rules, 0))
    odds = Step("odds", _weight(-outcome.even, flags, model.rules, 0, outcome.doubling))
    total = Sum([1.0, odds])
    shares = [Arithmetic(odds if position == outcome.event else 1.0, "/", total) for position in (0, 1)]
    winner = Step("winner", First([[Compare(score, ">=", outcome.threshold)]], [outcome.event + 1, 2 - outcome.event]))
    outputs: dict[str, Formula] = {
        "prediction": Lookup(winner, outcome.target.classes),
        "score": score,
        "probability": pick(winner, shares),
    }
    return Program(model.schema, outputs, probabilities=named_probabilities(outcome.target, shares))


def class_scores_program(outcome: ClassScores, model: RuleModel) -> Program:
    flags = _flags(model.rules)
    starts = list(enumerate(outcome.start))
    scores = [Step(f"score_{at + 1}", _total(int(start), flags, model.rules, at)) for at, start in starts]
    weights = [
        Step(f"weight_{at + 1}", _weight(start, flags, model.rules, at, outcome.doubling)) for at, start in starts
    ]
    total = Step("total", Sum(weights))
    shares = [Arithmetic(weight, "/", total) for weight in weights]
    winner = (
        largest("winner", scores, range(len(scores))) if outcome.costs is None else _cheapest(shares, outcome.costs)
    )
    outputs = {
        "prediction": Lookup(winner, outcome.target.classes),
        "score": pick(winner, scores),
        **{f"score({label})": score for label, score in zip(outcome.target.classes, scores, strict=True)},
        "probability": pick(winner, shares),
    }
    return Program(model.schema, outputs, probabilities=named_probabilities(outcome.target, shares))


def amount_program(outcome: Amount, model: RuleModel) -> Program:
    score = Step("score", Sum([float(outcome.first_amount), *map(_amount_added, model.rules)]))
    return Program(model.schema, {"prediction": score, "score": score}, is_regression=True)


def survival_program(outcome: Survival, model: RuleModel) -> Program:
    score = Step("score", _total(0, _flags(model.rules), model.rules, 0))
    lowest, highest = map(int, score_range(model.rules))
    if highest - lowest > _MOST_SCORES:
        raise InputError(f"the scores span more than {_MOST_SCORES} points, which is too many to export")
    place = Step("place", Sum([score, 1 - lowest]))
    columns = zip(outcome.times, outcome.survival(range(lowest, highest + 1)).T.tolist(), strict=True)
    survival = {f"survival({number_text(time)})": Lookup(place, shares, exact=False) for time, shares in columns}
    return Program(model.schema, {"prediction": score, "score": score}, is_regression=True, probabilities=survival)


def _flags(rules: Sequence[PointsRule]) -> list[Compare]:
    """Whether each line matches, worked out once."""
    return [Compare(Step(f"match_{number}", When(rule.conditions, 1)), "=", 1) for number, rule in enumerate(rules, 1)]


def _total(start: int, flags: Sequence[Compare], rules: Sequence[PointsRule], output: int) -> Formula:
    pairs = zip(flags, rules, strict=True)
    return Sum([start, *(When([flag], int(rule.points[output])) for flag, rule in pairs if rule.points[output])])


def _weight(
    start: float, flags: Sequence[Compare], rules: Sequence[PointsRule], output: int, doubling: float
) -> Formula:
    pairs = ((flag, rule.points[output]) for flag, rule in zip(flags, rules, strict=True))
    factors = (When([flag], 2 ** (points / doubling), 1.0) for flag, points in pairs if points)
    return Product([2 ** (start / doubling), *factors])


def _cheapest(shares: Sequence[Formula], costs: Sequence[Sequence[float]]) -> Step:
    expected = [
        Step(
            f"cost_{answer + 1}",
            Sum([Arithmetic(share, "*", row[answer]) for share, row in zip(shares, costs, strict=True)]),
        )
        for answer in range(len(shares))
    ]
    least = Step("least_cost", Arithmetic(Extreme("min", expected), "*", 1 + TIE_MARGIN))
    return Step("winner", First([[Compare(cost, "<=", least)] for cost in expected[:-1]], range(1, len(shares) + 1)))


def _amount_added(rule: PointsRule) -> Formula:
    points = float(rule.points[0])
    if (slope := rule.slope) is None:
        return When(rule.conditions, points, 0.0)
    units = Arithmetic(Extreme("min", [Reading(slope.column), slope.high]), "-", slope.low)
    is_in_reach = Condition(slope.column, Operator.ABOVE, slope.low)
    return When([*rule.conditions, is_in_reach], Arithmetic(points, "*", units), 0.0)
