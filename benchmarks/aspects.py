"""Score the aspect miner on reviews in Hu and Liu's format: python benchmarks/aspects.py FOLDER"""

import re
import sys
from collections import Counter
from itertools import combinations
from math import ceil
from pathlib import Path
from statistics import mean

from sklearn.metrics import adjusted_rand_score

from antrules.patterns import mine_aspects
from antrules.patterns.aspects.categories import OTHER
from antrules.patterns.aspects.opinions import polarity
from antrules.patterns.aspects.terms import candidates
from antrules.patterns.aspects.words import default_tagger, singular, split_words

N_SEEDS = 5


def read_reviews(path):
    """The sentences, and the polarity of each labelled (sentence, term)."""
    sentences = []
    labels = {}
    for line in path.read_text(encoding="latin-1").splitlines():
        if "##" in line:
            marks, sentence = line.split("##", 1)
            for term, sign in re.findall(r"([^,\[\]]+)\[([+-])\d?\]", marks):
                normal = " ".join(map(singular, term.lower().split()))
                labels[len(sentences), normal] = "positive" if sign == "+" else "negative"
            sentences.append(sentence)
    return sentences, labels


def frequent_nouns(sentences):
    nouns = [set(candidates(split_words(text, default_tagger()), (), ()).values()) for text in sentences]
    counts = Counter(noun for own in nouns for noun in own)
    minimum = max(3, ceil(0.005 * len(sentences)))
    return {(number, noun) for number, own in enumerate(nouns) for noun in own if counts[noun] >= minimum}


def f1(found, labels):
    return 2 * len(found & labels.keys()) / (len(found) + len(labels))


def agreement(runs):
    """The mean and least adjusted Rand index between seeds, and the mean over aspects that neither calls "other"."""
    categories = [run.aspects.set_index("aspect")["category"].sort_index() for run in runs]
    overall = []
    named = []
    for one, another in combinations(categories, 2):
        overall.append(adjusted_rand_score(one, another))
        is_named = (one != OTHER) & (another != OTHER)
        named.append(adjusted_rand_score(one[is_named], another[is_named]))
    return mean(overall), min(overall), mean(named)


def main(folder):
    scores = []
    print("| File | Precision | Recall | F1 | F1 of frequent nouns | Polarity | Majority | ARI | Least | Named only |")
    for path in sorted(Path(folder).glob("*.txt")):
        sentences, labels = read_reviews(path)
        runs = [mine_aspects(sentences, random_state=seed) for seed in range(N_SEEDS)]
        found = runs[0].mentions.groupby(["post", "aspect"])["score"].sum().map(polarity).to_dict()
        matched = found.keys() & labels.keys()
        scores.append(f1(found.keys(), labels))
        figures = (
            len(matched) / len(found),
            len(matched) / len(labels),
            scores[-1],
            f1(frequent_nouns(sentences), labels),
            mean(found[pair] == labels[pair] for pair in matched),
            max(Counter(labels[pair] for pair in matched).values()) / len(matched),
            *agreement(runs),
        )
        print(f"| {path.stem} |", " | ".join(f"{figure:.3f}" for figure in figures), "|")
    print(f"Mean F1: {mean(scores):.3f} (target 0.35; the target for each ARI is 0.5)")


if __name__ == "__main__":
    main(sys.argv[1])
