import runpy
from pathlib import Path

from antrules.search.ant_miner.recipes.recipe import CHOICES

ROOT = Path(__file__).parents[2]


def test_the_page_shows_every_recipe_and_every_choice():
    page = (ROOT / "docs" / "ant-miner.md").read_text(encoding="utf-8")
    assert runpy.run_path(str(ROOT / "benchmarks" / "variants_table.py"))["variants_table"]() in page
    assert [choice for choices in CHOICES.values() for choice in choices if f"`{choice}`" not in page] == []
