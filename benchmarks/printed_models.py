"""Print every learner's model of a few seeded tables, to show that a change leaves the models as they were.

python benchmarks/printed_models.py FOLDER, at each of two commits; then compare the folders with diff -r.
"""

import argparse
import warnings
from pathlib import Path

from shapes import answers_for, generate

from antrules import make_learner
from antrules.learners.registry import LEARNERS

# Rows, columns, classes, and the values of one category.
TABLES = {"two-classes": (300, 6, 2, 4), "four-classes": (400, 9, 4, 8), "few-rows": (60, 4, 2, 3)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--algorithm", nargs="*", default=list(LEARNERS))
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    for title, shape in TABLES.items():
        table, score = generate(*shape)
        for name in arguments.algorithm:
            answers = answers_for(name, score, n_classes=shape[2])
            model = make_learner(name, random_state=1).fit(table, answers).model_
            (arguments.folder / f"{name}.{title}.txt").write_text(f"{model}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
