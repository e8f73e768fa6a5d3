"""Mine aspects and opinions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd

from antrules.errors import InputError
from antrules.parameters import require_whole
from antrules.patterns.aspects.categories import OTHER, categorise, context_words
from antrules.patterns.aspects.opinions import polarity, score, word_valences
from antrules.patterns.aspects.targets import Cues, are_targets, read_cues
from antrules.patterns.aspects.terms import candidates, frequent_terms
from antrules.patterns.aspects.vocabulary import VAGUE_NOUNS
from antrules.patterns.aspects.words import Tagger, default_tagger, default_valences, singular, split_words
from antrules.patterns.settings import support_count

POLARITIES = ["positive", "negative", "neutral"]


@dataclass(frozen=True, eq=False)
class Aspects:
    """What `mine_aspects` returns."""

    aspects: pd.DataFrame
    """`category`, `aspect`, `support` in posts, and how many of those are positive, negative and neutral."""
    mentions: pd.DataFrame
    """`post`, `aspect`, the `start` and `end` of its `text` in the post, `score` and `polarity`."""
    n_posts: int
    n_subjective: int

    @property
    def categories(self) -> pd.DataFrame:
        return self.aspects.drop(columns="aspect").groupby("category", sort=False, as_index=False).sum()


def mine_aspects(
    posts: Iterable[str | None],
    min_support: float | None = None,
    *,
    stop_words: Iterable[str] = (),
    n_categories: int = 12,
    all_mentions: bool = False,
    tagger: Tagger | None = None,
    valences: Mapping[str, float] | None = None,
    random_state: int = 0,
) -> Aspects:
    """Find what English posts have opinions about.

    Args:
        posts: The texts. A missing one counts as empty.
        min_support: A count or a share of the posts with an opinion word; by default 0.3%, and at least 2.
        stop_words: Words that are never aspects, such as the product's name.
        n_categories: The most groups to put the aspects in. If there are more, the last is "other".
        all_mentions: Also report mentions that no opinion is aimed at.
        tagger: Takes a list of words and returns their Penn tags, or (word, tag) pairs.
        valences: How positive or negative each lower-case word is, from about -4 to 4.
        random_state: Seeds the grouping.
    """
    require_whole("n_categories", n_categories, 1)
    texts = _texts(posts)
    tagger = tagger or default_tagger()
    valences = default_valences() if valences is None else valences
    parsed = {number: split_words(text, tagger) for number, text in enumerate(texts)}
    kept = {number: words for number, words in parsed.items() if any(word.text in valences for word in words)}
    minimum = max(2, ceil(0.003 * len(kept))) if min_support is None else support_count(min_support, len(kept))
    stated = [stop_words] if isinstance(stop_words, str) else stop_words
    stops = VAGUE_NOUNS | {singular(word) for phrase in stated for word in phrase.lower().split()}
    terms = frequent_terms([candidates(words, valences, stops) for words in kept.values()], minimum)
    rows = []
    contexts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (number, words), own in zip(kept.items(), terms, strict=True):
        charged = word_valences(words, valences)
        for at, term in enumerate(own):
            contexts[term.text].update(context_words(words, term))
            start = words[term.first].start
            end = words[term.last].end
            leads = at == 0 or words[own[at - 1].first].sentence != words[term.first].sentence
            mention = number, term.text, start, end, texts[number][start:end]
            rows.append(
                (*mention, score(words, charged, term.first, term.last), *read_cues(words, charged, term, leads))
            )
    mentions = pd.DataFrame(rows, columns=["post", "aspect", "start", "end", "text", "score", *Cues._fields])
    mentions["polarity"] = mentions["score"].map(polarity)
    if not all_mentions and rows:
        n_sentences = sum(words[-1].sentence + 1 for words in kept.values())
        mentions = mentions[are_targets(mentions, n_sentences) & (mentions["polarity"] != "neutral")]
    mentions = mentions.drop(columns=list(Cues._fields)).reset_index(drop=True)
    return Aspects(_summary(mentions, contexts, n_categories, random_state), mentions, len(texts), len(kept))


def _texts(posts: Iterable[str | None]) -> list[str]:
    if isinstance(posts, str | pd.DataFrame) or not np.iterable(posts):
        raise InputError("posts must be a list or a column of texts")
    texts = ["" if pd.isna(post) is True else post for post in posts]
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"post {number} is not text: {text!r:.40}")
    return [str(text) for text in texts]


def _summary(
    mentions: pd.DataFrame, contexts: Mapping[str, Counter[str]], n_categories: int, seed: int
) -> pd.DataFrame:
    columns = ["category", "aspect", "support", *POLARITIES]
    if mentions.empty:
        return pd.DataFrame(columns=columns)
    pairs = mentions.groupby(["aspect", "post"], as_index=False).agg({"score": "sum"})
    votes = Counter(zip(pairs["aspect"], pairs["score"].map(polarity), strict=True))
    supports = Counter(pairs["aspect"])
    categories = categorise(supports, contexts, n_categories, seed)
    rows = [
        (categories[aspect], aspect, support, *(votes[aspect, name] for name in POLARITIES))
        for aspect, support in supports.most_common()
    ]
    order = list(dict.fromkeys(row[0] for row in rows))
    rows.sort(key=lambda row: (row[0] == OTHER, order.index(row[0])))
    return pd.DataFrame(rows, columns=columns)
