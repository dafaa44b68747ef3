"""A classifier behind an HTTP address, as a victim."""

import functools
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import httpx
import numpy as np

from textadv.errors import RowError, TextadvError, UsageError
from textadv.language.document import Document
from textadv.notes import note
from textadv.options import ModelOptions, comma_list
from textadv.signature import fingerprint
from textadv.streams.records import to_json
from textadv.victims.batching import Batcher, abandoned
from textadv.victims.external.answers import Answer, NonsenseError, answers_in
from textadv.victims.external.forms import form_of, is_partial
from textadv.victims.external.opaque import SAMPLE_TEXTS, OpaqueVictim
from textadv.victims.scores import Floats, Scores
from textadv.victims.services import chat, protocols
from textadv.victims.services.access import Access
from textadv.victims.services.client import (
    ATTEMPTS,
    CONCURRENCY,
    CallError,
    Client,
    GarbledError,
    RefusedError,
    RejectedError,
)
from textadv.victims.services.memory import Answered
from textadv.victims.services.protocols import Dialect
from textadv.victims.services.templates import TEXT, parse_request, strings_in

Result = TypeVar("Result")

_APIS = {
    "hf": protocols.hugging_face,
    "openai": chat.openai,
    "mlflow": protocols.mlflow,
    "kserve": protocols.kserve,
}
_BATCH_SIZE = 32  # The most that Text Embeddings Inference takes by default.
_QUERIES = 2000
_FIRST_ATTEMPTS, _CHECK_ATTEMPTS = 6, 4
_ROUNDING = 1e-3  # A server may put the same texts into other batches.
_LONG_SETTING = 12  # A string of --request that is so long could be a key.


class _Unqueued(Batcher[str]):
    """Rows do not take turns at a service, and it makes its own batches."""

    def __call__(self, texts: Sequence[str]) -> Scores:
        return self._run(texts)


class ServiceVictim(OpaqueVictim):
    default_queries = _QUERIES

    def __init__(self, options: ModelOptions) -> None:
        self._access = access = Access(options.spec, options.header)
        if options.request is not None:
            strings = strings_in(parse_request(options.request))
            access.keep_secret(s for s in strings if len(s) >= _LONG_SETTING and TEXT not in s)
        self.subject, self._client = f"the service at {access.host}", Client(access, options)
        concurrency, is_chat = options.concurrency or CONCURRENCY, options.api == "openai"
        self._calls = ThreadPoolExecutor(concurrency, "textadv")
        self._size = options.batch_size or _BATCH_SIZE
        declared = list(options.described_classes) if is_chat else comma_list(options.classes)
        try:
            self._dialect, samples = self._negotiate(options)
            form = form_of(samples, declared, options.multi_label, may_abstain=is_chat)
            super().__init__(form, sampled := form(samples), options.multi_label, self._size)
            again = np.vstack(self._in_batches(self._dialect, SAMPLE_TEXTS, form, ATTEMPTS))
        except NonsenseError as error:
            raise UsageError(f"{self.subject} answers with {error}") from None
        except CallError as error:
            raise UsageError(self._with_fix(error, self._first_fix(error, options))) from None
        if np.abs(again - sampled).max() > _ROUNDING:
            self.notice_chance()
        if is_partial(samples):
            note(f"{self.subject} scores only its best classes, so its label alone is used")
        if options.batch_size is not None and not self._dialect.takes_batches:
            note(f"no effect of --batch-size: {self.subject} takes one text a call")
        self.may_abstain |= is_chat
        self.rows_at_once = 2 * concurrency  # While some think, the others keep every call busy.
        self.score_encoded = _Unqueued(self.run, self._size)
        self._answered = Answered(self._fetch)
        self.name = f"{options.api or 'http'}@{self._identity(sampled)}"
        self.settings["classes"] = self.classes if declared else None

    def _negotiate(self, options: ModelOptions) -> tuple[Dialect, list[Answer]]:
        """The first dialect in which the service gives all it has, with its answers."""
        errors: list[CallError] = []
        working, self._is_negotiating = [], True
        # Two texts could pass for the halves of a pair.
        size, self._size = self._size, 3 if self._size == 2 else self._size
        for dialect in _APIS[options.api or "hf"](self._access.url, options, self._get):
            try:
                parts = self._in_batches(dialect, SAMPLE_TEXTS, list, _FIRST_ATTEMPTS)
            except CallError as error:
                if not (errors or working or isinstance(error, RejectedError | GarbledError)):
                    raise
                errors.append(error)
                continue
            samples = [answer for part in parts for answer in part]
            working.append((dialect, samples))
            if not is_partial(samples):
                break
        self._size, self._is_negotiating = min(size, self._size), False
        if not working:
            raise errors[0]
        return working[0] if is_partial(working[-1][1]) else working[-1]

    def _get(self, url: httpx.URL) -> Any:
        call = functools.partial(self._client.call, url, None, lambda reply: reply)
        try:
            return self._calls.submit(call, _CHECK_ATTEMPTS, threading.Event()).result()
        except CallError:
            return None

    @staticmethod
    def _first_fix(error: CallError, options: ModelOptions) -> str:
        if not isinstance(error, RejectedError | GarbledError):
            return "check that it runs"
        if options.api == "openai":
            return "check --served-model, and change a setting with --request"
        return "say how it is asked with --api, or with --request and --response"

    def _with_fix(self, error: CallError, fix: str) -> str:
        return f"{self.subject} {error}" + ("" if isinstance(error, RefusedError) else f"; {fix}")

    def _identity(self, sampled: Floats) -> str:
        """Its place, its question and its rough answers. A local server's port comes and goes."""
        url, asked = self._dialect.url, self._dialect.request(SAMPLE_TEXTS[:1])
        said = None if self.is_random or self.is_hard else (sampled.round(1) + 0.0).tolist()
        question = self._access.without_secrets(to_json(asked).decode())
        return fingerprint(to_json([url.host, url.path, question, said]))

    def _in_batches(
        self,
        dialect: Dialect,
        texts: Sequence[str],
        read: Callable[[list[Answer]], Result],
        attempts: int,
    ) -> list[Result]:
        size, has_ended = self._size if dialect.takes_batches else 1, abandoned.get()

        def ask(batch: Sequence[str]) -> list[Result]:
            def answers(reply: Any) -> Result:
                found = answers_in(dialect.answers(reply, len(batch)), len(batch))
                return read(list(map(self._without_secrets, found)))

            try:
                body = dialect.request(batch)
                return [self._client.call(dialect.url, body, answers, attempts, has_ended)]
            except RejectedError as error:
                # Until the dialect is known, only 413 surely means that the batch is too large.
                if len(batch) == 1 or (self._is_negotiating and error.status != 413):
                    raise
            half = (len(batch) + 1) // 2
            parts = ask(batch[:half]) + ask(batch[half:])
            self._size = min(self._size, half)
            return parts

        batches = [texts[start : start + size] for start in range(0, len(texts), size)]
        return [part for parts in self._calls.map(ask, batches) for part in parts]

    def _without_secrets(self, answer: Answer) -> Answer:
        """A wrong address may echo the request, and a name goes into the rows."""
        is_long = isinstance(answer, str) and len(answer) >= _LONG_SETTING
        return self._access.without_secrets(str(answer)) if is_long else answer

    def _fetch(self, texts: Sequence[str]) -> Floats:
        """A failure costs one row if the service still answers a sample text, else the run."""
        try:
            return np.vstack(self._in_batches(self._dialect, texts, self.form, ATTEMPTS))
        except CallError as error:
            failure = error
        try:
            if not isinstance(failure, RefusedError):
                self._in_batches(self._dialect, SAMPLE_TEXTS[:1], self.form, _CHECK_ATTEMPTS)
                raise RowError(self._with_fix(failure, "it takes other texts, so check this one"))
        except CallError:
            pass
        raise TextadvError(
            f"{self._with_fix(failure, 'check that it runs')}. "
            "The finished rows are kept, and with -o FILE, --resume goes on"
        )

    def set_batch_size(self, size: int) -> None:
        """It took the size from the options, and may have had to lower it since."""

    def run(self, batch: Sequence[str]) -> Scores:
        return self.scores_of(self._answered(batch))

    def score_afresh(self, documents: Sequence[Document]) -> Scores:
        return self.scores_of(self._fetch(self.encode(documents)))

    def usage(self) -> str:
        calls, failures = self._client.calls, self._client.failures
        failed = f", of which {failures:,} failed" if failures else ""
        return f"made {calls:,} calls to {self.subject}{failed}"
