"""Prints the table of variants in docs/ant-miner.md, from the recipes. A test checks that the page has it."""

from antrules.search.ant_miner.recipes.recipe import Recipe
from antrules.search.ant_miner.recipes.variants import OTHER_TASKS, VARIANTS


def variants_table() -> str:
    lines, original = (
        ["| Variant | Source | Differs from `ant-miner` in | Notes |", "|---|---|---|---|"],
        vars(Recipe()),
    )
    for name, (recipe, source, notes) in (VARIANTS | OTHER_TASKS).items():
        changes = ", ".join(f"{key}={value}" for key, value in vars(recipe).items() if value != original[key])
        lines.append(f"| `{name}` | {source} | {changes} | {notes} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(variants_table())
