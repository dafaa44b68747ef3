"""What a server loads before it forks. Neither threads nor a GPU survive a fork."""

import dataclasses
import gc
import os
from pathlib import Path

from textadv.attacks.runner import Attacker
from textadv.errors import UsageError
from textadv.notes import note
from textadv.options import AttackOptions, ModelOptions
from textadv.resources.files import stamp
from textadv.run.local import filter_one
from textadv.run.model import Model
from textadv.run.resident.sockets import model_key
from textadv.victims import loader
from textadv.victims.victim import Victim

_ROW = {"id": 0, "label": None, "text": "A good story from London, but the actors are rather dull."}


def _files_stamp(spec: str) -> str:
    from textadv.victims.hub.files import at_hand

    folder = Path(spec)
    if not folder.exists() and (config := at_hand(spec, "config.json")):
        folder = config.parent
    return stamp(folder.rglob("*"))


def _rehearse(victim: Victim) -> None:
    """So that every import is done, and every table open."""
    for edits in ("synonyms", "typos,lookalikes,spacing"):
        for method in ("geometry", "steepest"):
            filter_one(
                Attacker(victim, AttackOptions(method=method, edits=edits, max_edits=1)), _ROW
            )


class Warm:
    def __init__(self, options: ModelOptions) -> None:
        if options.is_service:
            raise UsageError("a service is resident already; give serve a local model")
        os.environ |= {"TOKENIZERS_PARALLELISM": "false", "PYTORCH_NVML_BASED_CUDA_CHECK": "1"}
        self._options = dataclasses.replace(options, model=model_key(options.spec))
        self._victim: Victim | None = None
        self._threads = 0
        if not (loader.is_function(options) or loader.is_estimator_file(options)):
            self._load(options)
        if self._victim is None:
            note("this model will be loaded for each command; all else stays ready")
            gc.collect()
        stand_in = loader.load_victim(
            ModelOptions(), lambda texts: [_guess(text) for text in texts]
        )
        _rehearse(stand_in)
        if self._victim:
            _rehearse(self._victim)

    def _load(self, options: ModelOptions) -> None:
        import torch

        from textadv.victims.hub.adapters import is_adapter
        from textadv.victims.hub.one_off import one_off_victim
        from textadv.victims.neural import TorchVictim, choose_device

        self._threads = torch.get_num_threads()
        torch.set_num_threads(1)
        spec = str(self._options.model)
        before = _files_stamp(spec)
        victim = loader.load_victim(dataclasses.replace(options, device="cpu"))
        self._stamp = before if Path(spec).exists() else _files_stamp(spec)
        is_on_processor = choose_device(options.device).type == "cpu"
        # An adapter's base model could change unseen.
        is_whole = loader.is_word_model(spec) or not is_adapter(spec)
        if isinstance(victim, TorchVictim) and is_on_processor and is_whole:
            self._victim = victim
            if Model(options).is_plain_transformer:
                one_off_victim(spec, lambda: victim, keep=True)

    def take_up(self) -> None:
        """In the forked process."""
        if self._threads:
            import torch

            torch.set_num_threads(self._threads)
        loader.keep_ready(self._offered)

    def _offered(self, options: ModelOptions) -> Victim | None:
        if self._victim is None or options.is_service:
            return None
        if dataclasses.replace(options, model=model_key(options.spec)) != self._options:
            return None
        victim, self._victim = self._victim, None
        if _files_stamp(str(self._options.model)) == self._stamp:
            return victim
        note("the model's files have changed since `textadv serve` began; loading them afresh")
        return None


def _guess(text: str) -> list[float]:
    return [share := 1 / (2.5 + len(text) % 7), 1 - share][:: 1 if "dull" in text else -1]
