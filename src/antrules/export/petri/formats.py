"""Petri nets as PNML and as Graphviz's DOT."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING
from uuid import UUID
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from antrules.errors import InputError

if TYPE_CHECKING:
    from antrules.patterns.processes.nets import PetriNet

_NET_TYPE = "http://www.pnml.org/version-2009/grammar/pnmlcoremodel"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_pnml(net: "PetriNet") -> str:
    """PNML with the start and end markings, and silent transitions marked as ProM and pm4py expect."""
    root = Element("pnml")
    document = SubElement(root, "net", id="net", type=_NET_TYPE)
    page = SubElement(document, "page", id="page")
    for place in range(net.n_places):
        element = SubElement(page, "place", id=f"p{place}")
        _add_text(element, "name", {net.source: "source", net.sink: "sink"}.get(place, f"p{place}"))
        if place == net.source:
            _add_text(element, "initialMarking", "1")
    for number, transition in enumerate(net.transitions):
        if transition.label and _NOT_XML.search(transition.label):
            raise InputError(f"the activity {transition.label!r} has a control character, which XML cannot hold")
        element = SubElement(page, "transition", id=f"t{number}")
        _add_text(element, "name", transition.label or f"t{number}")
        if transition.label is None:
            node = str(UUID(int=number, version=4))  # ProM parses a UUID; a counted one keeps the file repeatable
            SubElement(element, "toolspecific", tool="ProM", version="6.4", activity="$invisible$", localNodeID=node)
    for number, (source, target) in enumerate(_arcs(net)):
        SubElement(page, "arc", id=f"a{number}", source=source, target=target)
    final = SubElement(SubElement(document, "finalmarkings"), "marking")
    _add_text(final, "place", "1").set("idref", f"p{net.sink}")
    indent(root)
    text = tostring(root, encoding="unicode").replace("\r", "&#13;")  # parsers would read a bare one as \n
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def to_dot(net: "PetriNet") -> str:
    """A graph for Graphviz to lay out."""
    lines = ["rankdir=LR", 'node [shape=circle, label="", width=0.3]']
    lines += [f'p{net.source} [label="&bull;"]', f"p{net.sink} [shape=doublecircle]"]
    for number, transition in enumerate(net.transitions):
        if transition.label is None:
            lines.append(f"t{number} [shape=box, style=filled, fillcolor=black, width=0.1]")
        else:
            label = re.sub(r'["\\]', r"\\\g<0>", transition.label).replace("&", "&amp;")
            lines.append(f't{number} [shape=box, label="{label}\\n{transition.uses:,}"]')
    lines += [f"{source} -> {target}" for source, target in _arcs(net)]
    return "digraph net {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _arcs(net: "PetriNet") -> Iterator[tuple[str, str]]:
    for number, transition in enumerate(net.transitions):
        yield from ((f"p{place}", f"t{number}") for place in transition.inputs)
        yield from ((f"t{number}", f"p{place}") for place in transition.outputs)


def _add_text(parent: Element, tag: str, text: str) -> Element:
    element = SubElement(parent, tag)
    SubElement(element, "text").text = text
    return element
