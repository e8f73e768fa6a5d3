"""A stack from its text."""

import re
from collections.abc import Callable
from dataclasses import replace

from antrules.data.schema import Target
from antrules.errors import InputError
from antrules.model.fuzzy import rules as fuzzy
from antrules.model.fuzzy.memberships import NORMS
from antrules.model.fuzzy.reading import read_fuzzy_notes, read_fuzzy_within
from antrules.model.stack import stack
from antrules.model.stack.stack import Stack
from antrules.model.stack.stages import Group, Member, column_names
from antrules.model.text.page import Page, sections
from antrules.model.text.phrases import quote
from antrules.model.text.tokens import QUOTED, Line
from antrules.model.trees import models as trees
from antrules.model.trees.reading import tree_reader

_HEADING = r"An ensemble for (.*), with [0-9]+ stage\(s\) and [0-9]+ members\. The likeliest class wins\."
_GROUP = re.compile("Stage [0-9]")
_MEMBER = re.compile(r"Member [0-9]+\. ")
_SENTENCE_END = re.compile(rf"({QUOTED})|\.(?= It gives |$)")

_MemberReader = Callable[[Line, range], Member]


def read_stack(page: Page) -> Stack | None:
    if not re.fullmatch(_HEADING, page.heading.text):
        return None
    page.read_legend()
    page.skip(*stack.MEANS, stack.ROUNDING, stack.MEMBERS)
    target = Target(page.target_name(_HEADING), page.required_note(stack.TIES, Line.labels))
    class_weights = page.note(stack.CLASS_WEIGHTS, lambda line: line.class_weights(target.classes))
    read_member = _member_reader(page, target)
    stages: list[list[Group]] = []
    added: list[str] = []
    for heading, within in sections(page.take_matching(_GROUP)):
        number, group = _read_group(page, heading, target, len(stages))
        if number > len(stages):  # only now may rules test the columns of the stage before
            names = [name for earlier in stages[-1:] for each in earlier for name in each.columns]
            page.add_numbers(heading, names)
            added += names
            stages.append([])
        titles = page.take_matching(_MEMBER, within)
        members = tuple(read_member(*section) for section in sections(titles, within.stop))
        if not members:
            raise heading.error("a group needs members, each under a line that starts like 'Member 1. '")
        stages[-1].append(group._replace(members=members))
    given = replace(page.schema, columns=tuple(column for column in page.schema.columns if column.name not in added))
    try:
        return Stack(given, target, tuple(map(tuple, stages)), class_weights, page.origin).with_schema(given)
    except ValueError as error:
        raise page.heading.error(str(error)) from error


def _read_group(page: Page, heading: Line, target: Target, n_stages: int) -> tuple[int, Group]:
    """The stage's number, and the group without its members."""
    with Line(heading.number, _SENTENCE_END.sub(lambda found: found[1] or "", heading.text)).reading() as line:
        line.expect("Stage")
        number = line.numeral()
        if number not in (max(1, n_stages), n_stages + 1):
            raise InputError("stages are numbered from 1, in their order")
        line.expect(", group")
        name = line.name()
        line.expect(", weight")
        weight = line.amount()
        columns = column_names(page.schema, target, int(number), name)
        if line.accept("It gives the columns"):
            columns = tuple(line.series(line.name))
        group = Group(name, weight, (), columns)
        if fault := group.fault(target):
            raise InputError(fault)
    return int(number), group


def _member_reader(page: Page, target: Target) -> _MemberReader:
    page.note(trees.CLASS_ORDER, lambda line: line.expect_labels(target.classes))
    read_tree = tree_reader(page, target)
    read_fuzzy_notes(page)
    tree_heading = trees.TREE_HEADING.format(quote(target.name))
    norms = {fuzzy.heading(norm).format(quote(target.name)): norm for norm in NORMS}

    def read(title: Line, within: range) -> Member:
        heading = _MEMBER.sub("", title.text, 1)
        if heading == tree_heading:
            return read_tree(title, within)
        if heading not in norms:
            raise title.error(f"a member is a tree or fuzzy rules, with a heading such as {tree_heading!r}")
        member = read_fuzzy_within(page, target.name, norms[heading], within)
        if member.target != target:
            raise title.error("the ELSE of this member must count the ensemble's classes, in their order")
        return member

    return read
