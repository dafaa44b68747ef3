"""Words as spans of the user's string, split by the Penn Treebank conventions."""

import regex

_CLITIC = r"(?:n['’]t|['’](?:s|m|d|re|ve|ll))(?![\w-])"
# Treebank splits these in two: can|not, gon|na.
_FUSED_HEAD = r"(?:can(?=not\b)|(?:gon|wan)(?=na\b)|got(?=ta\b)|(?:gim|lem)(?=me\b))"
_FUSED_TAIL = r"(?:(?<=\bcan)not|(?<=\b(?:gon|wan))na|(?<=\bgot)ta|(?<=\b(?:gim|lem))me)\b"
_TITLE = r"(?:mrs?|ms|dr|st|jr|sr|vs|inc|corp|ltd)\."

# The groups are: 1 a plain word, 2 a word that may be edited, 3 markup, which is no word at all.
# Every repeat is bounded or possessive, so that time stays linear in the text's length.
_TOKEN = regex.compile(
    rf"""
      (?!{_FUSED_HEAD}|{_FUSED_TAIL}) ([a-z]++) (?=[\s,!?)]|\Z)
    | (?:https?://|www\.) [^\s<>"]* [^\s<>".,;:!?)\]']
    | \w[\w.+-]{{0,63}}+ @ [\w-]++ (?:\.[\w-]++)++
    | (?:[\w-]{{1,63}}+\.){{1,4}} (?:com|org|net|edu|gov) \b (?:/[\w/%-]*+)?
    | &\#?\w{{1,10}};
    | {_FUSED_HEAD} | {_FUSED_TAIL} | {_TITLE}
    | (?:[a-z]\.){{2,}}+ (?!\w)
    | \d++ (?:[.,:/]\d++)++ \w*+
    | (?<=\w) {_CLITIC}
    | \w{{1,40}}? (?={_CLITIC})
    | \w++ (?:-\w++){{1,8}}+ (?={_CLITIC})
    | (\w++ (?:(?:-|(?!{_CLITIC})['’]) \w++)*+)
    | (</?[a-z][a-z0-9]*+ (?:\s++[\w:-]++=(?:"[^"<>]*+"|'[^'<>]*+'|[^\s<>]++))*+ \s*+/?>)
    | \.{{2,}}+ | --
    | [^\s\p{{Cf}}\p{{Cc}}]
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_MARKUP = 3

Span = tuple[int, int]


def fold(word: str) -> str:
    """The one case folding that victims, detectors and frequency tables share."""
    return word.lower().replace("’", "'")


def tokenise(text: str) -> tuple[list[Span], list[bool]]:
    """Each token's span, and whether it is a whole word that an edit may replace.

    Punctuation, parts of contractions, entities and addresses are tokens but never edited.
    """
    matches = [match for match in _TOKEN.finditer(text) if match.lastindex != _MARKUP]
    return [match.span() for match in matches], [match.lastindex is not None for match in matches]


def words_of(text: str) -> list[str]:
    """The folded tokens of a text."""
    return [fold(match[0]) for match in _TOKEN.finditer(text) if match.lastindex != _MARKUP]


def count_words(text: str) -> int:
    return sum(match.lastindex != _MARKUP for match in _TOKEN.finditer(text))


def is_one_word(text: str) -> bool:
    """Whether this could take a word's place and still be one word."""
    match = _TOKEN.fullmatch(text) and _TOKEN.match(text + ".")
    return bool(match and match.end() == len(text) and match.lastindex in (1, 2))


def match_case(word: str, model: str) -> str:
    """The word in the case pattern of the one that it replaces."""
    if len(model) > 1 and model.isupper():
        return word.upper()
    if model[:1].isupper():
        return word[:1].upper() + word[1:]
    return word
