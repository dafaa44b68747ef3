"""A or an, which goes by a word's first sound and not by its first letter."""

import re

_VOWEL_SOUND = re.compile(
    r"(?!eu|ewe|one\b|once|ouija|u[bfklrstv][aeiou]|uk|unanim|uni(?![mn]|d[ei][^r]))[aeiou]"
    r"|h(?:eir|onest|onou?r|our)"
)


def article_for(word: str) -> str:
    return "an" if _VOWEL_SOUND.match(word.lower()) else "a"
