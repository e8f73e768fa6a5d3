"""Which aspects belong together: those that name one subject, and subjects that are spoken of in the same words."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from antrules.kernels.arrays import Floats
from antrules.patterns.aspects.terms import Term
from antrules.patterns.aspects.vocabulary import ATTRIBUTES, SUBJECT_OF, VAGUE_NOUNS
from antrules.patterns.aspects.words import Word, singular

OTHER = "other"

_CONTENT_TAGS = ("NN", "VB", "JJ")
# These were set on three sets of product reviews and on generated posts, for groups that read well and that
# change little with the seed.
_WINDOW = 8
_N_RUNS = 24
_SUBJECTS_PER_TOPIC = 3  # with a topic to itself, a subject is like no other
_FEWEST_TOPICS = 4
_MOST_TOPICS = 12
_LEAST_LIKENESS = 0.5
_LEAST_EXCESS = 0.5
_MOST_WORDS = 1000


def context_words(words: Sequence[Word], term: Term) -> list[str]:
    """The nouns, verbs and adjectives near a mention, in its sentence."""
    near = [*words[max(0, term.first - _WINDOW) : term.first], *words[term.last + 1 : term.last + 1 + _WINDOW]]
    sentence = words[term.first].sentence
    texts = [
        singular(word.text)
        for word in near
        if word.sentence == sentence and word.tag.startswith(_CONTENT_TAGS) and word.text not in ENGLISH_STOP_WORDS
    ]
    return [SUBJECT_OF.get(text, text) for text in texts if text[0].isalpha() and text not in VAGUE_NOUNS]


def categorise(
    supports: Mapping[str, int], contexts: Mapping[str, Counter[str]], n_categories: int, seed: int
) -> dict[str, str]:
    """Each aspect's category, named after its commonest aspect. Groups beyond the limit are lumped as `OTHER`."""
    by_subject = defaultdict(list)
    for aspect in sorted(supports):
        by_subject[_subject(aspect, supports)].append(aspect)
    # A group ranks by its leading subject, so which groups get a name hardly depends on what else joins them.
    subjects = sorted(by_subject, key=lambda subject: -sum(map(supports.__getitem__, by_subject[subject])))
    documents = [_document(subject, map(contexts.__getitem__, by_subject[subject])) for subject in subjects]
    merged: defaultdict[int, list[str]] = defaultdict(list)
    for group, subject in zip(_groups(documents, seed), subjects, strict=True):
        merged[group] += by_subject[subject]
    groups = list(merged.values())
    n_named = len(groups) if len(groups) <= n_categories else n_categories - 1
    categories = dict.fromkeys(supports, OTHER)
    for aspects in groups[:n_named]:
        name = max(aspects, key=lambda aspect: (supports[aspect], aspect in by_subject))
        categories.update(dict.fromkeys(aspects, name))
    return categories


def _subject(aspect: str, aspects: Collection[str]) -> str:
    """The last word that is a known subject or an aspect itself: "battery" for "battery life"."""
    words = aspect.split()
    things = [word for word in words if word not in ATTRIBUTES] or words
    known = [word for word in things if word in SUBJECT_OF] or [word for word in things if word in aspects] or things
    return SUBJECT_OF.get(known[-1], known[-1])


def _document(subject: str, contexts: Iterable[Counter[str]]) -> Counter[str]:
    """A subject is in its own context, which likens it to those that it is named beside."""
    document = sum(contexts, Counter[str]())
    document[subject] += 1 + document.total() // _WINDOW
    return document


def _groups(documents: list[Counter[str]], seed: int) -> list[int]:
    counts = _telling_counts(documents)
    if len(documents) < 2 or not counts.any():
        return list(range(len(documents)))
    likeness = _likeness(counts, seed)
    tree = linkage(squareform(1 - likeness, checks=False).clip(0), "average")
    return fcluster(tree, 1 - _LEAST_LIKENESS, "distance").tolist()


def _telling_counts(documents: list[Counter[str]]) -> Floats:
    """How much more often than expected each subject has each word. Praise that fits everything thus drops out."""
    n_holders = Counter(word for document in documents for word in document)
    shared = {word for word, count in n_holders.most_common(_MOST_WORDS) if count > 1}
    if not shared:
        return np.empty((len(documents), 0))
    rows = [{word: count for word, count in document.items() if word in shared} for document in documents]
    counts = DictVectorizer(sparse=False).fit_transform(rows)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    excess = counts - expected
    return np.where(excess >= _LEAST_EXCESS, excess, 0)


def _likeness(counts: Floats, seed: int) -> Floats:
    """The correlation of two subjects' topics over several runs of LDA, since one run depends much on its start."""
    random = np.random.RandomState(seed)
    n_topics = min(max(len(counts) // _SUBJECTS_PER_TOPIC, _FEWEST_TOPICS), _MOST_TOPICS)
    runs = []
    for _ in range(_N_RUNS):
        lda = LatentDirichletAllocation(n_topics, max_doc_update_iter=20, random_state=random)
        runs.append(lda.fit_transform(counts))
    topics = np.sqrt(np.hstack(runs))
    topics -= topics.mean(axis=1, keepdims=True)
    topics /= np.linalg.norm(topics, axis=1, keepdims=True) + 1e-9
    return topics @ topics.T
