"""A model as a value: what names it, how it decides, and the guard in front of it."""

import dataclasses
import functools
from pathlib import Path
from typing import Any

from textadv.errors import UsageError
from textadv.notes import note
from textadv.options import ModelOptions
from textadv.victims.loader import is_estimator_file, is_function, is_word_model, load_victim
from textadv.victims.victim import Victim

_OF_THE_DECISION = ("catch", "threshold", "guard")


@dataclasses.dataclass
class Model:
    """What names a victim. It is loaded when it is first needed, here or in a worker."""

    options: ModelOptions
    given: Any = None  # A model in memory, which stands for what the options name.
    tokenizer: Any = None
    is_one_off: bool = False  # It will score a few texts, and give no gradient.

    @staticmethod
    def of_loaded(victim: Victim, changes: ModelOptions) -> "Model":
        """A model that is loaded already may still get another decision."""
        named = {name: getattr(changes, name) for name in _OF_THE_DECISION if changes.given(name)}
        if idle := changes.given(*(name for name in vars(changes) if name not in named)):
            raise TypeError(f"the model is loaded already; give {idle[0][2:]} to load_model")
        options, given, tokenizer = victim.origin or (ModelOptions(), victim, None)
        model = Model(dataclasses.replace(options, **named), given, tokenizer)
        model.victim = _dressed(model.options, victim.bare(), None) if named else victim
        model.victim.origin = model.options, given, tokenizer
        return model

    @functools.cached_property
    def victim(self) -> Victim:
        load = functools.partial(_dressed, self.options, self.given, self.tokenizer)
        if self.is_one_off and self.is_plain_transformer:
            from textadv.victims.hub.one_off import one_off_victim

            load = functools.partial(one_off_victim, self.options.spec, load)
        victim = load()
        victim.origin = self.options, self.given, self.tokenizer
        return victim

    @property
    def is_plain_transformer(self) -> bool:
        options = self.options
        if not self.is_named or options.given(*(name for name in vars(options) if name != "model")):
            return False
        kinds = options.is_service, is_function(options), is_estimator_file(options)
        return not any(kinds) and not is_word_model(options.spec)

    @property
    def is_named(self) -> bool:
        return self.given is None

    @property
    def is_service(self) -> bool:
        return self.is_named and self.options.is_service

    @property
    def title(self) -> str | None:
        """As the user named it. A service's address may hold a secret."""
        if self.is_service or not self.is_named:
            return None
        spec = self.options.spec
        is_path = Path(spec).expanduser().exists() or ".py:" in spec
        return Path(spec).absolute().name if is_path else spec

    @property
    def files(self) -> list[str]:
        """Those that it may be read from."""
        guard = [self.options.guard] if self.options.guard else []
        if self.is_service or not self.is_named:
            return guard
        path = Path(self.options.spec)
        own = map(str, path.iterdir() if path.is_dir() else [path])
        return [self.options.spec.rpartition(":")[0], *own, *guard]

    def note_idle_flags(self, runs_other_models: bool = False) -> None:
        """Those that this kind of model has no use for."""
        options, placing = self.options, ["dtype"] if runs_other_models else ["device", "dtype"]
        if not self.is_named:
            return
        if options.is_service or is_function(options):
            if idle := options.given(*placing, "trust_remote_code"):
                kind = "a service" if options.is_service else "a function"
                note(f"no effect of {', '.join(idle)} on {kind}, which loads its own model")
        elif is_estimator_file(options):
            if idle := options.given(*placing):
                note(f"no effect of {', '.join(idle)} on a scikit-learn model")
        elif options.trust_remote_code and is_word_model(options.spec):
            note("no effect of --trust-remote-code on a CNN or LSTM, which has no code")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "victim"}


def _dressed(options: ModelOptions, given: Any, tokenizer: Any) -> Victim:
    if options.guard is None:
        return load_victim(options, given, tokenizer)
    from textadv.defences.guard.guard import load_guard
    from textadv.defences.guard.victim import GuardedVictim

    guard, bare = load_guard(options.guard), dataclasses.replace(options, guard=None)
    if guard.catch is None:
        return GuardedVictim(load_victim(bare, given, tokenizer), guard)
    is_other_class = (options.catch or guard.catch).casefold() != guard.catch.casefold()
    if is_other_class or options.threshold not in (None, guard.threshold):
        raise UsageError(
            f"this guard catches {guard.catch} from {guard.threshold:g} up; "
            "drop --catch and --threshold, or fit another"
        )
    victim = load_victim(dataclasses.replace(bare, catch=None, threshold=None), given, tokenizer)
    threshold = None if victim.is_label_only else guard.threshold
    rule = dataclasses.replace(bare, catch=guard.catch, threshold=threshold)
    return GuardedVictim(load_victim(rule, victim), guard)
