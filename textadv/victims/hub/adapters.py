"""A PEFT adapter, merged into the model that it was trained on."""

from collections.abc import Callable
from typing import Any

from textadv.errors import UsageError
from textadv.victims.hub.files import at_hand, fetched, settings_in

_CONFIG = "adapter_config.json"
_HEADS = (".classifier.weight", ".score.weight", ".classifier.out_proj.weight")

# From a name and settings of its config: a model, and the weights that its files did not have.
Open = Callable[..., tuple[Any, list[str]]]


def is_adapter(name: str) -> bool:
    is_whole = at_hand(name, "config.json") and not at_hand(name, _CONFIG)
    return not is_whole and fetched(name, _CONFIG) is not None


def base_of(name: str) -> str:
    if not (base := settings_in(name, _CONFIG).get("base_model_name_or_path")):
        raise UsageError(f"the adapter {name} names no base model; add it to its {_CONFIG}")
    return str(base)


def open_adapted(name: str, open_model: Open) -> tuple[Any, list[str]]:
    try:
        import peft
    except ImportError:
        raise UsageError(
            f"{name} is an adapter, which needs peft; run `pip install peft`"
        ) from None
    weights = peft.load_peft_weights(name, device="cpu")
    own = settings_in(name, "config.json")
    config = {key: own[key] for key in ("id2label", "problem_type") if own.get(key)}
    if heads := [weights[key] for key in weights if key.endswith(_HEADS)]:
        config |= {"num_labels": len(heads[0]), "ignore_mismatched_sizes": True}
    model, missing = open_model(base_of(name), **config)
    adapted = peft.PeftModel.from_pretrained(model, name, torch_device="cpu")
    return merged(adapted), [key for key in missing if f"base_model.model.{key}" not in weights]


def merged(adapted: Any) -> Any:
    if adapted.active_peft_config.is_prompt_learning:
        raise UsageError("a prompt-tuning adapter cannot be merged; wrap the model in a function")
    return adapted.merge_and_unload()
