from antrules.cli.commands.fit import learn_and_print, new_learner
from antrules.cli.training import Roles, prepare
from antrules.learners.registry import DEFAULT
from antrules.study.tasks import CLASSES


def demo(*, algorithm: str = DEFAULT, seed: int = 0) -> None:
    """Learn and print rules for the wine table that comes with scikit-learn.

    Args:
        algorithm: A name that `antrules algorithms` lists.
        seed: The same seed gives the same rules.
    """
    from sklearn.datasets import load_wine

    table = load_wine(as_frame=True).frame.rename(columns={"target": "cultivar"})
    table["cultivar"] = table["cultivar"].map({0: "A", 1: "B", 2: "C"})
    print(f"{len(table)} Italian wines from three cultivars (Forina et al., UCI Machine Learning Repository).\n")
    training = prepare(table, "wine", CLASSES, ["cultivar"], (), Roles())
    learn_and_print(new_learner(algorithm, seed, {}), training, seed)
