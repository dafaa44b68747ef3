"""A prompt as a generating model's tokens. Only the template can hold special ones."""

import itertools
import re
import threading
from typing import Any

from textadv.errors import UsageError
from textadv.victims.prompts import Prompt

Tokens = tuple[int, ...]

_MARK = "\ue000text\ue000"
_STARTS = ("A", "the", " 1", "\n", "-", "")  # Whatever their tokens share is the prompt's own.
_SPARE = 32  # Tokens, for the answer and for the seams.


class PromptTokeniser:
    def __init__(self, tokenizer: Any, prompt: Prompt, limit: int) -> None:
        self._tokenizer, self._lock = tokenizer, threading.Lock()
        self.is_chat = bool(tokenizer.chat_template)
        whole = prompt.around(_MARK)
        if self.is_chat:
            whole = tokenizer.apply_chat_template(
                [{"role": "user", "content": whole}],
                add_generation_prompt=True,
                tokenize=False,
                enable_thinking=False,
                strftime_now=lambda form: "today",  # Else results would change with the date.
            )
        self.start, self.end = whole.split(_MARK)
        added = tokenizer.added_tokens_decoder
        self._special = {id_ for id_, token in added.items() if token.special}
        self._special = (self._special | {*tokenizer.all_special_ids}) - {tokenizer.unk_token_id}
        self._special |= {tokenizer.eos_token_id, tokenizer.bos_token_id}
        self._empty = self._whole("")
        if (room := limit - len(self._empty) - _SPARE) < 1:
            raise UsageError(f"--prompt fills all of the model's {limit} tokens; shorten it")
        self._room = room
        places = zip(*map(self._whole, _STARTS), self._empty[:-1], strict=False)
        shared = itertools.takewhile(lambda tokens: len(set(tokens)) == 1, places)
        self.fixed_start: Tokens = tuple(tokens[0] for tokens in shared)
        # The text, with the plain words around it, lies between two special tokens.
        marks = "|".join(re.escape(added[id_].content) for id_ in self._special & added.keys())
        self._head = max((m.end() for m in re.finditer(marks or "^", self.start)), default=0)
        self._tail = min((m.start() for m in re.finditer(marks or "$", self.end)), default=None)

    def _call(self, text: str, **how: bool) -> Any:
        with self._lock:
            return self._tokenizer(text, **{"add_special_tokens": False, **how})

    def plain(self, text: str) -> Tokens:
        return tuple(self._call(text, split_special_tokens=True)["input_ids"])

    def _whole(self, text: str) -> Tokens:
        whole = self._call(self.start + text + self.end, add_special_tokens=not self.is_chat)
        return tuple(whole["input_ids"])

    def _specials(self, tokens: Tokens) -> int:
        return sum(token in self._special for token in tokens)

    def visible_characters(self, text: str) -> int:
        """The text is cut, never the prompt's end."""
        if 4 * len(text) <= self._room:  # No character takes more tokens.
            return len(text)
        found = self._call(text, split_special_tokens=True, return_offsets_mapping=True)
        offsets = found["offset_mapping"]
        return int(offsets[self._room][0]) if len(offsets) > self._room else len(text)

    def encode(self, text: str) -> Tokens:
        text = text[: self.visible_characters(text)]
        if self._specials(tokens := self._whole(text)) == self._specials(self._empty):
            return tokens
        before, after = self.start[: self._head], self.end[len(self.end[: self._tail]) :]
        middle = self.plain(self.start[self._head :] + text + self.end[: self._tail])
        inner = (*self._call(before)["input_ids"], *middle, *self._call(after)["input_ids"])
        return inner if self.is_chat else self._framed(inner)

    def _framed(self, tokens: Tokens) -> Tokens:
        """With what the tokeniser puts around any text."""
        framed = self._call("a", add_special_tokens=True, return_special_tokens_mask=True)
        ids, is_added = framed["input_ids"], framed["special_tokens_mask"]
        first, count = is_added.index(0), is_added.count(0)
        return (*ids[:first], *tokens, *ids[first + count :])
