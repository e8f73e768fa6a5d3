"""Contours beside Canny's and k-means', against the boundaries that people drew.

    python benchmarks/contours.py FOLDER

FOLDER holds photographs N.jpg and labels N_gt.png, in which bit k marks labeller k's boundaries.
The ants run at their defaults. Every other method gets the best of several settings on these very images.
"""

import argparse
import time
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.color import rgb2gray, rgb2lab
from skimage.feature import canny
from skimage.filters import gaussian
from skimage.segmentation import find_boundaries
from sklearn.cluster import KMeans

from antrules.contours import ContourScore, find_contours, read_image, score_contours

LEAST_GAIN_OVER_CANNY = 0.02
MOST_SECONDS = 0.5


def by_ants(image, **settings):
    return find_contours(image, **settings).map


def by_canny(image, sigma, quantile):
    return canny(rgb2gray(image), sigma, quantile - 0.1, quantile, use_quantiles=True)


def by_kmeans(image, clusters, sigma):
    colours = rgb2lab(gaussian(image, sigma, channel_axis=-1)).reshape(-1, 3)
    segments = KMeans(clusters, random_state=0).fit(colours[::10]).predict(colours)
    return find_boundaries(segments.reshape(image.shape[:2]))


def grid(method, **options):
    return [partial(method, **dict(zip(options, values, strict=True))) for values in product(*options.values())]


METHODS = {
    "Ants": [partial(by_ants)],
    "No ants": grid(by_ants, iterations=[0], threshold=[0.8, 0.9, 1.0, 1.1], min_size=[10]),
    "Canny": grid(by_canny, sigma=[1.5, 2, 3], quantile=[0.8, 0.85, 0.9]),
    "k-means": grid(by_kmeans, clusters=[4, 6, 8, 12], sigma=[3]),
}


def read_labellings(photograph):
    bits = np.asarray(Image.open(photograph.with_name(f"{photograph.stem}_gt.png")))
    return [bits >> labeller & 1 for labeller in range(int(bits.max()).bit_length())]


def measure(method, images, labels):
    """Each image's score, and the seconds that the slowest took."""
    scores, slowest = [], 0.0
    for image, labellings in zip(images, labels, strict=True):
        start = time.perf_counter()
        found = method(image)
        slowest = max(slowest, time.perf_counter() - start)
        scores.append(score_contours(found, labellings))
    return scores, slowest


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    photographs = sorted(parser.parse_args().folder.glob("*.jpg"))
    images, labels = list(map(read_image, photographs)), list(map(read_labellings, photographs))
    print("| Method | Setting | F | Precision | Recall | First kind | Second kind | Slowest image, s |")
    print("|---" * 8 + "|")
    scores, f, seconds = {}, {}, {}
    for name, settings in METHODS.items():
        settings[0](images[0])  # compile and import before timing
        runs = [(*measure(setting, images, labels), setting.keywords) for setting in settings]
        scores[name], seconds[name], setting = max(runs, key=lambda run: sum(run[0], ContourScore()).f)
        total = sum(scores[name], ContourScore())
        f[name] = total.f
        print(
            f"| {name} | {', '.join(f'{key} {value}' for key, value in setting.items()) or 'defaults'} "
            f"| {total.f:.3f} | {total.precision:.3f} | {total.recall:.3f} | {total.first_kind_error:.4f} "
            f"| {total.second_kind_error:.3f} | {seconds[name]:.2f} |",
            flush=True,
        )
    wins = sum(ants.f > bare.f for ants, bare in zip(scores["Ants"], scores["No ants"], strict=True))
    print(f"\nThe ants improve {wins} of {len(images)} images.")
    if f["Ants"] < max(f["Canny"] + LEAST_GAIN_OVER_CANNY, f["No ants"]) or seconds["Ants"] > MOST_SECONDS:
        raise SystemExit("A target was missed.")


if __name__ == "__main__":
    main()
