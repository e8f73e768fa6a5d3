"""Trees as a `Program`. How much of a row reaches a leaf is a product along its path, and a class sums its leaves."""

from antrules.export.code.class_translation import Verdict, from_evidence
from antrules.export.code.program import Compare, First, Formula, Product, Step, Sum, Test, When
from antrules.model.conditions import Condition, Operator
from antrules.model.trees.base import TIED, TreeModel

# Databases allow only a thousand or two columns, so the paths of a larger tree are spelt out wherever they are needed.
_MOST_REACH_STEPS = 300


def tree_verdict(model: TreeModel) -> Verdict:
    reaches = _reaches(model)
    if len(reaches) <= _MOST_REACH_STEPS:
        reaches = [Step(f"reach_{number}", reach) for number, reach in enumerate(reaches, 1)]
    totals = [
        Step(
            f"points_{number}",
            Sum([Product([amount, reach]) for amount, reach in zip(points, reaches, strict=True) if amount] or [0.0]),
        )
        for number, points in enumerate(model.points.T.tolist(), 1)
    ]
    leads = [
        [Compare(Sum([totals[at], TIED]), ">=", other) for other in totals if other is not totals[at]]
        for at in model.preference[:-1]
    ]
    winner = Step("winner", First(leads, [at + 1 for at in model.preference]))
    ranking = model.ranking.tolist()
    backed = model.backed.tolist()
    reached = [Compare(reaches[leaf], ">", 0) for leaf in ranking]
    tests: list[Test] = [[Compare(winner, "=", backed[leaf] + 1), reached[at]] for at, leaf in enumerate(ranking)]
    if len(model.trees) == 1 and len(totals) > 2:  # only here can a class win that no reached leaf backs
        tests += [[test] for test in reached]
        ranking *= 2
    return from_evidence(Step("rule", First(tests[:-1], [leaf + 1 for leaf in ranking])), winner, totals)


def _reaches(model: TreeModel) -> list[Formula]:
    reaches: list[Formula] = []
    for position, tree in enumerate(model.trees):
        shares = tree.shares(model.tree_weights(position))
        factors = {node: _factor(tree.condition(model.schema, node), shares[node]) for node in range(1, len(shares))}
        reaches += [Product([factors[node] for node in tree.path(leaf)]) if leaf else 1.0 for leaf in tree.leaves]
    return reaches


def _factor(condition: Condition, share: float) -> Formula:
    return When([condition], 1, When([Condition(condition.column, Operator.IS_MISSING)], share))
