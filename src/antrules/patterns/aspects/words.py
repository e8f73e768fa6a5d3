"""Posts as tagged words that remember where they stood."""

import html
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from antrules.errors import InputError, import_extra
from antrules.patterns.aspects.vocabulary import NOT_PLURALS, PLAIN_WORDS, PLURALS_BY_ES, PLURALS_BY_S, REVIEW_VALENCES

Tagger = Callable[[list[str]], Sequence[str | tuple[str, str]]]

_ENTITY = re.compile(r"&#?\w+;")
_HTML_TAG = r"</?(?:a|b|br|div|em|i|li|p|span|strong|u|ul)\b[^<>]*>"
_TOKEN = re.compile(rf"(?P<noise>{_HTML_TAG}|https?://\S+|www\.\S+|^\s*RT\b:?|(?<!\w)@\w+|#)|\w+(?:['-]\w+)*|\S")
_SENTENCE_ENDS = frozenset(".!?")
_CLAUSE_ENDS = _SENTENCE_ENDS | {";", "but", "however", "although", "though"}
_ARTICLES = frozenset({"the", "a", "an", "its", "my", "your", "their"})
LINKING_VERBS = frozenset(
    {"is", "are", "was", "were", "seems", "seem", "looks", "look", "feels", "works", "work", "sounds"}
)


class Word(NamedTuple):
    text: str
    tag: str
    start: int
    end: int
    clause: int
    sentence: int


def split_words(post: str, tagger: Tagger) -> list[Word]:
    text, offsets = _unescape(post)
    tokens = [match for match in _TOKEN.finditer(text.replace("\u2019", "'")) if not match["noise"]]
    tags = tagger([token[0] for token in tokens]) if tokens else []
    if len(tags) != len(tokens):
        raise InputError(f"the tagger gave {len(tags)} tags for {len(tokens)} words")
    words = []
    clause = 0
    sentence = 0
    for token, tag in zip(tokens, tags, strict=True):
        clause += (lower := token[0].lower()) in _CLAUSE_ENDS
        place = offsets[token.start()], offsets[token.end()]
        words.append(Word(lower, tag if isinstance(tag, str) else tag[1], *place, clause, sentence))
        sentence += lower in _SENTENCE_ENDS
    return words


def singular(word: str) -> str:
    if word in PLURALS_BY_S:
        return word[:-1]
    if word in NOT_PLURALS or len(word) <= 3 or word.endswith(("ss", "us", "is")):
        return word
    if word in PLURALS_BY_ES or word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-2]
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    return word.removesuffix("s")


@cache
def default_tagger() -> Tagger:
    parser = import_extra("textblob.en", "text").parser
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):  # it leaves its word list open
        parser.find_tags(["load"])

    def tag(words: list[str]) -> list[str]:
        # The word list gives one tag per word, so it takes "the design" and "the sound is" for other things.
        tags = [tag for _, tag in parser.find_tags(words)]
        for at in range(1, len(words)):
            subject = at + 1 < len(words) and words[at + 1].lower() in ("is", "are", "was", "were")
            if words[at - 1].lower() in _ARTICLES and (subject or tags[at] in ("VB", "VBP", "VBZ")):
                tags[at] = "NN" if words[at].lower() not in LINKING_VERBS or subject else tags[at]
        return tags

    return tag


@cache
def default_valences() -> Mapping[str, float]:
    emotions = import_extra("vaderSentiment.vaderSentiment", "text").SentimentIntensityAnalyzer().lexicon
    return {word: valence for word, valence in (REVIEW_VALENCES | emotions).items() if word not in PLAIN_WORDS}


def _unescape(post: str) -> tuple[str, Sequence[int]]:
    """The text without HTML entities, and each character's offset in the original."""
    text = ""
    done = 0
    offsets: list[int] = []
    for entity in _ENTITY.finditer(post):
        if (plain := html.unescape(entity[0])) != entity[0]:
            text += post[done : entity.start()] + plain
            offsets += [*range(done, entity.start()), *[entity.start()] * len(plain)]
            done = entity.end()
    return text + post[done:], [*offsets, *range(done, len(post) + 1)]
