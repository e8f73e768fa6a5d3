"""Where to draw a net: in layers from top to bottom, with few crossings.

Nodes are numbered places first, then transitions, then the bends that carry long arcs through layers.
"""

from collections import defaultdict
from graphlib import TopologicalSorter
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

if TYPE_CHECKING:
    from antrules.patterns.processes.nets import PetriNet

_SWEEPS = 12
_BEND_WIDTH = 0.14


class Layout(NamedTuple):
    across: list[float]
    layers: list[int]
    routes: list[list[int]]  # the nodes along each arc


def lay_out(net: "PetriNet", widths: list[float]) -> Layout:
    """`widths` is the room that each place and transition needs."""
    layers = _layers(net)
    routes = []
    for node, transition in enumerate(net.transitions, net.n_places):
        arcs = [(place, node) for place in transition.inputs] + [(node, place) for place in transition.outputs]
        for source, target in arcs:
            step = 1 if layers[target] > layers[source] else -1
            between = range(layers[source] + step, layers[target], step)
            routes.append([source, *range(len(layers), len(layers) + len(between)), target])
            layers += between
    room = widths + [_BEND_WIDTH] * (len(layers) - len(widths))
    return Layout(_spread(layers, routes, room), layers, routes)


def _layers(net: "PetriNet") -> list[int]:
    """Places take the even layers. A transition lies next to its inputs, on the side of its outputs."""
    order = _forward_order(net)
    earlier: dict[int, set[int]] = {place: set() for place in range(net.n_places)}
    for transition in net.transitions:
        for source in transition.inputs:
            for target in set(transition.outputs) - {source}:
                first, second = sorted((source, target), key=order.__getitem__)
                earlier[second].add(first)
    layers = [0] * net.n_places
    for place in TopologicalSorter(earlier).static_order():
        layers[place] = max((layers[other] + 2 for other in earlier[place]), default=0)
    for transition in net.transitions:
        last_input = max(layers[place] for place in transition.inputs)
        first_output = min(layers[place] for place in transition.outputs)
        layers.append(last_input + (1 if first_output >= last_input else -1))
    return layers


def _forward_order(net: "PetriNet") -> dict[int, int]:
    """Reverse postorder, busy arcs first, so that it is the rare arcs of a loop that point back up."""
    following: defaultdict[int, list[int]] = defaultdict(list)
    for transition in sorted(net.transitions, key=lambda transition: transition.uses):
        for place in transition.inputs:
            following[place] += transition.outputs
    order = {net.sink: 1}
    seen = {net.source, net.sink}
    path = [net.source]
    while path:
        if not following[path[-1]]:
            order[path.pop()] = -len(order)
        elif (place := following[path[-1]].pop()) not in seen:
            seen.add(place)
            path.append(place)
    return order


def _spread(layers: list[int], routes: list[list[int]], room: list[float]) -> list[float]:
    """Sweep down and up, moving each node as near to the mean of its neighbours as its row allows."""
    neighbours: list[list[int]] = [[] for _ in layers]
    for first, second in (link for route in routes for link in pairwise(route)):
        neighbours[first].append(second)
        neighbours[second].append(first)
    rows: list[list[int]] = [[] for _ in range(max(layers) + 1)]
    for node, layer in enumerate(layers):
        rows[layer].append(node)
    across = [0.0] * len(layers)
    for sweep in range(2 * _SWEEPS):
        side = -1 if sweep % 2 == 0 else 1
        for row in filter(None, rows[::-side]):
            wishes = {}
            for node in row:
                # Early sweeps look one way, which untangles; later ones look both ways, which straightens.
                near = [other for other in neighbours[node] if layers[other] == layers[node] + side]
                near = near if near and sweep < _SWEEPS else neighbours[node]
                wishes[node] = sum(across[other] for other in near) / len(near)
            row.sort(key=wishes.__getitem__)
            needs = np.array([room[node] for node in row])
            packed = needs.cumsum() - needs / 2
            shifts = isotonic_regression(np.array([wishes[node] for node in row]) - packed).x
            for node, position in zip(row, (packed + shifts).tolist(), strict=True):
                across[node] = position
    return across
