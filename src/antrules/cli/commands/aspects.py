from pathlib import Path
from typing import Any

from antrules.cli.console import announcing_compilation, notice
from antrules.cli.mining import announcing_skipped, is_table, parse_support, refuse_empty
from antrules.cli.outputs import Output, check_outputs
from antrules.cli.tables import Data, Reading, read_options
from antrules.errors import InputError, listing
from antrules.export.plots.aspects import plot_aspects
from antrules.export.plots.figures import save_figure
from antrules.io.reading import read_table
from antrules.io.sources import open_source
from antrules.io.writing import write_csv
from antrules.patterns.aspects.mining import mine_aspects


def aspects(
    posts: Data,
    /,
    *,
    output: Output = None,
    column: str | None = None,
    min_support: str | None = None,
    stop_word: tuple[str, ...] = (),
    categories: int = 12,
    all_mentions: bool = False,
    mentions: Path | None = None,
    plot: Path | None = None,
    seed: int = 0,
    reading: Reading | None = None,
) -> None:
    """Find what English posts praise and criticise, and write a row for each aspect.

    Args:
        posts: A text file with a post on each line, or a table.
        output: Write here instead of to standard output.
        column: The table's column of posts, if it has several.
        min_support: A count (20) or a share (0.2 or 20%) of the posts with an opinion word.
        stop_word: A word that is never an aspect, such as the product's name. May be repeated.
        categories: The most groups to put the aspects in. If there are more, the last is "other".
        all_mentions: Also count mentions that no opinion is aimed at.
        mentions: Write each mention, with its place and score, to this CSV file.
        plot: Draw a summary chart (.png, .svg or .pdf).
        seed: Seeds the grouping.
    """
    check_outputs([output, mentions, plot], [posts])
    with announcing_skipped():
        texts = _read_posts(posts, column, reading or Reading())
    refuse_empty(posts, sum(isinstance(text, str) and bool(text.strip()) for text in texts), "posts")
    with announcing_compilation():
        found = mine_aspects(
            texts,
            None if min_support is None else parse_support(min_support),
            stop_words=stop_word,
            n_categories=categories,
            all_mentions=all_mentions,
            random_state=seed,
        )
    write_csv(found.aspects, output)
    if mentions:
        write_csv(found.mentions, mentions)
    if plot:
        save_figure(plot_aspects(found.aspects), plot)
    notice(f"{len(found.aspects):,} aspects; {found.n_subjective:,} of {found.n_posts:,} posts have an opinion word.")


def _read_posts(path: Path, column: str | None, reading: Reading) -> list[Any]:
    if column is None and not is_table(path):
        with open_source(path) as source:
            return (
                source.whole_text(reading.encoding)
                .replace("\r\n", "\n")
                .replace("\r", "\n")
                .removesuffix("\n")
                .split("\n")
            )
    table = read_table(path, text=True, columns=column, **read_options(reading))
    if table.shape[1] != 1:
        raise InputError(f"{path}: say which column holds the posts with --column: {listing(table.columns)}")
    return table.iloc[:, 0].tolist()
