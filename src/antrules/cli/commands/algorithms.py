from antrules.learners.registry import LEARNERS, make_learner


def algorithms(name: str | None = None, /) -> None:
    """List the learners, one name a line, or describe one.

    Args:
        name: The learner to describe, with its settings.
    """
    if name is None:
        print("\n".join(LEARNERS))
        return
    learner = make_learner(name)
    print(f"{name}: {LEARNERS[name].summary}\n\n{learner.describe()}")
