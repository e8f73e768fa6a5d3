"""The checks on a report's first screen. A doubt needs a fault that is both large and beyond chance."""

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from antrules.errors import listing
from antrules.learners.priced.deciding import DECISION_SETTINGS
from antrules.study.intervals import Rate, is_beyond
from antrules.study.results import Evaluation, Headline, Measure
from antrules.study.review.gaps import find_gaps
from antrules.study.review.peers import REPORTED
from antrules.study.review.proxies import STRONG_ASSOCIATION
from antrules.study.tasks import AMOUNT

if TYPE_CHECKING:
    from antrules.study.audit import Audit

# These limits are conventions, set where a reviewer would start to ask questions.
_LEAST_SKILL = 0.05  # of the way from the baseline to a perfect score
_FEWEST_CASES = 50
_NOTABLE_DROP = 0.03
_NOTABLE_OPTIMISM = 0.05
_NOTABLE_MISCALIBRATION = 0.05  # of the rarer outcome's rate, or of the spread of an amount
_NOTABLE_SHRINKAGE = 1 / 3  # of a rule's distance from the overall rate
_MOST_NAMED = 8


class Check(NamedTuple):
    """`text` says what was found, either way. A model that fails a grave check should not be used."""

    name: str
    passed: bool
    text: str
    is_grave: bool = False


def run_checks(audit: "Audit") -> tuple[Check, ...]:
    steps = (
        _baseline,
        _leaks,
        _test_table,
        _decisions,
        _need,
        _evidence,
        _optimism,
        _calibration,
        _rules,
        _price,
        _people,
    )
    return tuple(check for step in steps for check in step(audit))


def beats_baseline(results: Evaluation | Measure) -> bool:
    found = results.headline
    is_beyond_chance = found.low > found.baseline if found.name == "AUC" else results.gain.low > 0
    return bool(is_beyond_chance and found.value - found.baseline >= _LEAST_SKILL * (1 - found.baseline))


def weak_rules(audit: "Audit") -> list[int]:
    """Those whose rate on unseen rows falls well back towards that of all rows."""
    rules = audit.rules
    if rules is None or audit.training.rule_rows is None or not rules["rows"].any():
        return []
    every_row = np.arange(len(audit.training.folds))
    named = audit.training.rule_rows.named
    overall = {each: audit.training.rate(every_row, each).value for each in set(named)}
    claim = rules["rate"] - np.array([overall[each] for each in named])
    # A rule near the overall rate claims little, so it is measured against what a typical rule claims.
    typical = math.sqrt((rules["rows"] * claim**2).sum() / rules["rows"].sum())
    rows = "test" if audit.test else "held_out"  # the test rows judge the rule itself, and not one like it
    unseen = Rate(*rules[[f"{rows}_rate", f"{rows}_low", f"{rows}_high"]].to_numpy().T)
    is_outside = is_beyond(rules["rate"], unseen, len(rules))
    shrinkage = (rules["rate"] - unseen.value) * np.sign(claim) / claim.abs().clip(lower=typical)
    is_weak = is_outside & (shrinkage > _NOTABLE_SHRINKAGE)
    return rules.loc[is_weak & (rules["conditions"] != ""), "rule"].tolist()


def unsteady_rules(audit: "Audit") -> list[int]:
    """A default is whatever the other rules leave, so it does not count."""
    rules = audit.rules
    if rules is None or audit.training.rule_rows is None:
        return []
    is_own = (rules["conditions"] != "") | audit.training.rule_rows.is_scorecard
    return rules.loc[is_own & (2 * rules["recurs"] < audit.stability.n_refits), "rule"].tolist()


def _baseline(audit: "Audit") -> Iterator[Check]:
    name = "Better than the baseline"
    if not audit.model.n_conditions:
        yield Check(name, False, "The model has no condition, so it gives every row the same answer.", is_grave=True)
    else:
        yield _against_baseline(name, audit.held_out, "held-out rows")


def _against_baseline(name: str, results: Evaluation | Measure, rows: str) -> Check:
    found = results.headline
    passed = beats_baseline(results)
    verdict = "clearly above" if passed else "not clearly above"
    text = f"On {rows}, {_figure(found)} is {verdict} the baseline of {found.text(found.baseline)}."
    return Check(name, passed, text, is_grave=True)


def _leaks(audit: "Audit") -> Iterator[Check]:
    if audit.giveaways:
        text = (
            f"{listing(audit.giveaways)} alone all but gives the answer. If it is only known afterwards, it is a leak."
        )
        yield Check("No leak", False, text)
    elif isinstance(audit.held_out, Evaluation):
        yield Check("No leak", True, "No used column gives the class away on its own.")


def _test_table(audit: "Audit") -> Iterator[Check]:
    if audit.outside is None:
        return
    name, results, overlaps, _ = audit.outside
    yield _against_baseline("Better than the baseline on the test rows", results, name)
    tested = results.headline
    expected = audit.held_out.headline
    if tested.name == expected.name:
        drop = expected.value - tested.value
        has_dropped = drop > _NOTABLE_DROP and drop > math.hypot(
            expected.value - expected.low, tested.high - tested.value
        )
        verdict = "clearly below" if has_dropped else "not clearly below"
        text = f"On {name}, {_figure(tested)} is {verdict} the {expected.text(expected.value)} of held-out rows."
        yield Check("Holds on the test rows", not has_dropped, text)
    yield Check("The test rows are new", not overlaps, " ".join(overlaps) or "No overlap with training was found.")


def _decisions(audit: "Audit") -> Iterator[Check]:
    """A model can rank well, and still decide no better than a constant answer."""
    results = audit.held_out
    if not isinstance(results, Evaluation) or results.decisions is None:
        return
    name = "Useful decisions"
    decided = results.decisions
    outcome = f"It flags {decided['flagged']:.1%} of the rows and catches {decided['recall']:.1%} of the events"
    if not decided["flagged"]:
        outcome = "It flags no row"
    settings = audit.model.origin.get("settings", {})
    if any(settings.get(setting) is not None for setting in (*DECISION_SETTINGS, "class_weight")):
        figures = results.group_figures()
        passed = 1 - figures["miss_rate"].high > figures["false_alarm_rate"].high
        yield Check(name, passed, f"{outcome}, which is {'' if passed else 'not clearly '}better than chance.")
    elif results.gain.low > 0:
        yield Check(name, True, f"{outcome}, and is more accurate than always giving the commoner class.")
    else:
        text = f"{outcome}, and does not clearly beat always giving the commoner class."
        yield Check(name, False, text + " To act on its risks, choose a cut-off." * beats_baseline(results))


def _need(audit: "Audit") -> Iterator[Check]:
    """Whether the recall, precision or share flagged that the user asked for is reached on unseen rows."""
    settings = audit.model.origin.get("settings", {})
    results = audit.test or audit.held_out
    if not isinstance(results, Evaluation) or results.risk is None:
        return
    is_event = results.risk.is_event
    is_flagged = results.predictions.values == results.event
    rates = {
        "min_recall": results.sample.take(is_event).rate(is_flagged[is_event]),
        "min_precision": results.sample.take(is_flagged).rate(is_event[is_flagged]),
        "max_flagged": results.sample.rate(is_flagged),
    }
    for name, rate in rates.items():
        if (asked := settings.get(name)) is not None:
            passed = rate.low <= asked if name == "max_flagged" else rate.high >= asked
            rows = "test" if audit.test else "held-out"
            given = "flags none of them" if math.isnan(rate.value) else f"gives {rate.value:.1%}"
            yield Check(
                "Meets the request", passed, f"{name} is {asked:.1%}, and on the {rows} rows the model {given}."
            )


def _evidence(audit: "Audit") -> Iterator[Check]:
    results = audit.held_out
    what = "rows"
    is_counted = np.ones(len(results.folds), np.bool_)
    if isinstance(results, Evaluation) and results.risk is not None:
        what = "rows of the rarer class"
        is_counted = results.risk.is_event == (results.risk.event_rate <= 0.5)
    elif isinstance(results, Measure) and results.survival is not None:
        what = "events"
        is_counted = results.survival.is_event
    count = round(results.sample.counts[is_counted].sum())
    passed = count >= _FEWEST_CASES
    text = (
        f"The held-out figures rest on {count:,} {what}."
        if passed
        else f"Only {count} {what} were held out, so every figure is rough."
    )
    yield Check("Enough evidence", passed, text)


def _optimism(audit: "Audit") -> Iterator[Check]:
    seen = audit.training.headline
    unseen = audit.held_out.headline
    is_overfitted = seen.value > max(unseen.high, unseen.value + _NOTABLE_OPTIMISM)
    text = f"The {seen.name} is {seen.text(seen.value)} on training rows and {seen.text(unseen.value)} on held-out ones"
    yield Check(
        "Not overfitted", not is_overfitted, text + (": the rules' own counts flatter them." if is_overfitted else ".")
    )


def _calibration(audit: "Audit") -> Iterator[Check]:
    yield from _calibrated("Calibrated", audit.held_out, "held-out rows")
    if audit.outside is not None:
        yield from _calibrated("Calibrated on the test rows", audit.outside.results, audit.outside.name)


def _calibrated(name: str, results: Evaluation | Measure, rows: str) -> Iterator[Check]:
    """Only the part of a band's gap that lies outside its interval counts."""
    bands = None if results.bands is None else results.bands.dropna(subset=["predicted", "low"])
    if bands is None or bands.empty:
        return
    is_amount = results.truth.task == AMOUNT
    observed = bands["actual" if is_amount else "rate"]
    overall = np.average(observed, weights=bands["rows"])
    excess = (bands["predicted"] - bands["predicted"].clip(bands["low"], bands["high"])).abs()
    scale = results.baseline if is_amount else max(min(overall, 1 - overall), 0.01)
    if np.average(excess, weights=bands["rows"]) <= _NOTABLE_MISCALIBRATION * scale:
        yield Check(name, True, f"On {rows}, what is predicted for each band is near what happened.")
        return
    worst = int((excess * bands["rows"]).argmax())
    style = ",.4g" if is_amount else ".1%"
    predicted = bands["predicted"].iloc[worst]
    gap = f"{predicted:{style}} was predicted for one band, and it had {observed.iloc[worst]:{style}}"
    yield Check(name, False, f"On {rows}, the {'amounts' if is_amount else 'probabilities'} are off: {gap}.")


def _rules(audit: "Audit") -> Iterator[Check]:
    rules = audit.rules
    if rules is None or not audit.model.n_conditions:
        return
    word = "line" if audit.training.rule_rows and audit.training.rule_rows.is_scorecard else "rule"
    weak = audit.weak_rules
    text = f"Much weaker on unseen rows than in training: {_numbers(word, weak)}."
    yield Check("The rules hold", not weak, text if weak else f"No {word} is clearly weaker on unseen rows.")
    rare = audit.unsteady_rules
    text = f"Found again in under half of the refits, so other rows would give other rules: {_numbers(word, rare)}."
    yield Check(
        "The rules recur", not rare, text if rare else f"Every {word} is found again in at least half of the refits."
    )


def _price(audit: "Audit") -> Iterator[Check]:
    if audit.peers is None:
        return
    models = audit.peers.models.dropna(subset="score")
    is_reported = models["shape"] == REPORTED
    if is_reported.all() or not is_reported.any():
        return
    own = models[is_reported].iloc[0]
    best = models[~is_reported].sort_values("score").iloc[-1]
    found = audit.held_out.headline
    is_beaten = best["score"] > max(own["high"], own["score"] + _NOTABLE_DROP)
    who = f"a {best['shape']} ({best['settings']})" if best["settings"] else best["shape"]
    scores = f"{found.name} {found.text(best['score'])} against {found.text(own['score'])} on the same rows"
    text = (
        f"Another model does clearly better: {who}, with {scores}."
        if is_beaten
        else f"The best of the others is {who}, with {scores}."
    )
    yield Check("Near the best model", not is_beaten, text)


def _people(audit: "Audit") -> Iterator[Check]:
    by_group = audit.held_out.by_group
    if by_group is None:
        return
    gaps = list(find_gaps(by_group))
    yield Check("Alike across groups", not gaps, " ".join(gaps) or "No protected group clearly fares worse.")
    strong = audit.proxies[audit.proxies["association"] >= STRONG_ASSOCIATION]
    found = [f"{listing(part['column'])} can stand in for {name!r}." for name, part in strong.groupby("protected")]
    yield Check("No stand-ins", not found, " ".join(found) or "No used column goes closely with a protected one.")


def _figure(found: Headline) -> str:
    return f"the {found.name} of {found.text(found.value)} ({found.text(found.low)} to {found.text(found.high)})"


def _numbers(word: str, numbers: Iterable[int]) -> str:
    listed = list(map(str, numbers))
    more = f" and {len(listed) - _MOST_NAMED} more" if len(listed) > _MOST_NAMED else ""
    return f"{word}{'s' * (len(listed) > 1)} {', '.join(listed[:_MOST_NAMED])}{more}"
