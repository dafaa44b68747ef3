"""Rules with slots: idioms, verbs and the constructions of whole clauses."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from textadv.edits.rewrites.phrases import PHRASES
from textadv.edits.rewrites.rules import Rewrite, Rule, rules
from textadv.edits.rewrites.sentences import Sentence
from textadv.edits.rewrites.verbs import Form, conjugated, form_at, inflected, lemma_of

_SLOT = re.compile(r"\{(\w+)(?:\.(\w+))?\}")
_FIRST, _STOP, _VERB = "[", "]", "+"

Bound = dict[str, tuple[int, int]]  # The tokens of each slot, of the brackets and of the verb.


class Element(NamedTuple):
    sort: str  # A bracket, "phrase", "token", "verb" or "not".
    name: str = ""  # That of its slot.
    traits: tuple[str, ...] = ()
    is_optional: bool = False


def _element(written: str) -> Element:
    if written in (_FIRST, _STOP):
        return Element(written)
    body, name = written.removesuffix("?") or written, ""
    is_optional = body != written
    if body.startswith("{"):
        name, _, body = body[1:-1].partition(":")
        if not body:
            return Element("phrase", name, (name.rstrip("0123456789"),), is_optional)
    sort = "not" if body[0] == "!" and body[1:] else "verb" if body[-1] == _VERB else "token"
    body = body[1:] if sort == "not" else body.removesuffix(_VERB)
    return Element(sort, name, tuple(body.split("/")), is_optional)


class _Pattern(NamedTuple):
    rule: Rule
    elements: list[Element]
    needed: list[tuple[str, ...]]  # A sentence can match only if it has one trait of each.


@functools.cache
def _by_trigger() -> dict[str, list[_Pattern]]:
    """Each pattern under the words of its rarest element, so that few are tried on a sentence."""
    found = defaultdict(list)
    for rule in rules().patterns:
        written = rule.head if _FIRST in rule.head.split() else f"[ {rule.head} ]"
        elements = list(map(_element, written.split()))
        needed = [e.traits for e in elements if e.sort in ("token", "verb") and not e.is_optional]
        pattern = _Pattern(rule, elements, needed)
        for trigger in max(needed, key=lambda ts: min(len(t) * t[0].isalpha() for t in ts)):
            found[trigger].append(pattern)
    return found


def _stops(sentence: Sentence, element: Element, position: int) -> Iterator[int]:
    token = sentence[position]
    if element.sort == "phrase":
        yield from PHRASES[element.traits[0]](sentence, position)
    elif element.sort == "not":
        yield from [] if sentence.has(position, *element.traits) else [position]
    elif token.is_fixed and token.word in element.traits:
        return
    elif element.sort == "token":
        yield from [position + 1] if sentence.has(position, *element.traits) else []
    elif not {token.word, *token.known.lemmas}.isdisjoint(element.traits) and not token.is_fixed:
        yield from [position + 1] if form_at(sentence, position) else []


def _matches(
    sentence: Sentence, elements: Sequence[Element], position: int, bound: Bound
) -> Iterator[Bound]:
    if not elements:
        yield bound
        return
    element, others = elements[0], elements[1:]
    if element.sort in (_FIRST, _STOP):
        yield from _matches(sentence, others, position, bound | {element.sort: (position,) * 2})
        return
    for stop in (*_stops(sentence, element, position), *[position] * element.is_optional):
        more = {element.name: (position, stop)} if element.name else {}
        more |= {_VERB: (position, stop)} if element.sort == "verb" and _VERB not in bound else {}
        yield from _matches(sentence, others, stop, bound | more)


def _filled(sentence: Sentence, template: str, bound: Bound, form: Form | None) -> str | None:
    if (text := conjugated(template, form)) is None:
        return None
    for slot in reversed(list(_SLOT.finditer(text))):
        first, stop = bound[slot[1]]
        if slot[2]:
            words = inflected(lemma_of(sentence[first].word), slot[2])
        else:
            words = sentence.movable(first, stop)
        if words is None:
            return None
        before = text[: slot.start()] if words else text[: slot.start()].removesuffix(" ")
        text = before + words + text[slot.end() :]
    return text.strip()


def _applied(sentence: Sentence, rule: Rule, bound: Bound) -> Iterator[Rewrite]:
    first, stop, verb = bound[_FIRST][0], bound[_STOP][0], bound.get(_VERB, (-1, -1))[0]
    if first == verb:  # An adverb that suits the old verb may not suit the new one.
        first = sentence.skip_back(first, "@intensifier")
        if sentence.has(first - 1, "#r") and not sentence.has(first - 1, "@stance"):
            return
    if not 0 <= first < stop <= len(sentence) or not sentence.meets(rule, first, stop):
        return
    if rule.kind == "x" and sentence.is_under(first, "@negation"):
        return
    if rule.kind == "x" and stop - first == 1 and sentence.is_set_phrase(first, stop):
        return
    form = form_at(sentence, verb) if verb >= 0 else None
    for output in rule.outputs:
        if new := _filled(sentence, output.text, bound, form):
            name = f"{rule.head} = {output.text}"
            yield Rewrite(first, stop, new, name, output.chance, rule.kind == "c")


def pattern_rewrites(sentence: Sentence) -> Iterator[Rewrite]:
    lemmas = (lemma for p in range(len(sentence)) for lemma in sentence[p].known.lemmas)
    present = {*sentence[-1].traits, *sentence.traits, *lemmas}  # Its edges can match too.
    triggers = sorted(present & _by_trigger().keys())
    tried = {id(pattern): pattern for t in triggers for pattern in _by_trigger()[t]}
    for rule, elements, needed in tried.values():
        if any(map(present.isdisjoint, needed)):
            continue
        for position in range(-1, len(sentence)):
            if bound := next(_matches(sentence, elements, position, {}), None):
                yield from _applied(sentence, rule, bound)
