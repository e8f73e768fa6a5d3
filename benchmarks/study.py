"""The study in docs/study.md. It can be run a part at a time, and the parts that compare learners resume.

python benchmarks/study.py SUITE -o study --page docs/study.md
python benchmarks/study.py SUITE -o study --part modules --folds 10 --repeats 3
"""

import argparse
import re
from pathlib import Path

from study_costs import costs
from study_effects import modules, parameters
from study_pheromone import interactions, pheromone
from study_rankings import learners, variants

from antrules.io.files import atomic_write
from antrules.study.sources import gather_tables

PARTS = {part.__name__: part for part in (modules, interactions, pheromone, parameters, costs, variants, learners)}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", type=Path, help="a folder of ARFF tables")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a folder for each part's fits and results")
    parser.add_argument("--part", action="append", choices=PARTS, help="may be repeated; the default is all")
    parser.add_argument("--page", type=Path, help="replace the marked tables in this Markdown page")
    parser.add_argument("--tables", type=int, default=24, help="use this many, the smallest first")
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--seeds", type=int, default=3, help="for pheromone and interactions; each deals new folds")
    parser.add_argument("--short-folds", type=int, default=2, help="folds for those two parts")
    parser.add_argument("--table-step", type=int, default=2, help="pheromone uses every so many of the tables")
    parser.add_argument("--tuned-tables", type=int, default=16, help="tune on this many of those")
    parser.add_argument("--tuned-folds", type=int, default=3, help="outer folds for tuning")
    parser.add_argument("--inner-folds", type=int, default=2)
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--scheduler")
    return parser.parse_args()


def replace_marked(page: Path, name: str, table: str) -> None:
    marked = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    text = marked.sub(lambda found: f"{found[1]}\n{table}\n\n{found[2]}", page.read_text(encoding="utf-8"))
    with atomic_write(page) as stream:
        stream.write(text)


def main() -> None:
    options = parse_arguments()
    tables = gather_tables(sorted(options.suite.glob("*.arff")))
    tables = sorted(tables, key=lambda table: table.inputs.size * table.labels.nunique())[: options.tables]
    print(f"Tables: {', '.join(table.name for table in tables)}\n")
    for part in options.part or PARTS:
        running = {"output": options.output / part, "n_jobs": options.jobs, "scheduler": options.scheduler}
        for name, table in PARTS[part](tables, options, running).items():
            print(f"{name}\n\n{table}\n", flush=True)
            if options.page:
                replace_marked(options.page, name, table)


if __name__ == "__main__":
    main()
