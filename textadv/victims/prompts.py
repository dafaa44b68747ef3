"""What a model is told beside the text. A text is never searched for places to fill."""

import re

from textadv.errors import UsageError
from textadv.options import ModelOptions

_DEFAULT = "Text: {text}\n\nWhich of these is the text: {classes}? Answer with that alone."
_CLASS = re.compile(r"\{(?:class|label|)\}")


class Prompt:
    def __init__(self, options: ModelOptions) -> None:
        if options.multi_label:
            raise UsageError("a prompted model names one class; drop --multi-label")
        template = _DEFAULT if options.prompt is None else options.prompt
        if template.count("{text}") != 1:
            raise UsageError("--prompt needs {text} once, where each row's text goes; add it")
        words = ", ".join(options.described_classes.values())
        self.start, self.end = (
            part.replace("{classes}", words) for part in template.split("{text}")
        )

    def around(self, text: str) -> str:
        return self.start + text + self.end


def about_each_class(options: ModelOptions, default: str) -> list[str]:
    """For an entailment or an embedding model: the sentence that stands for each class."""
    template = default if options.prompt is None else options.prompt
    if not _CLASS.search(template) or "{text}" in template:
        raise UsageError(
            f"with --task {options.task}, --prompt is about a class and has no {{text}}; "
            "write it like 'This is about {class}.'"
        )
    return [words.join(_CLASS.split(template)) for words in options.described_classes.values()]
