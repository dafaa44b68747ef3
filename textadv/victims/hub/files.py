"""Single files of a model, in its folder or on the hub."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import huggingface_hub

from textadv.errors import UsageError, one_line


def at_hand(name: str, file: str) -> Path | None:
    """With no use of the network."""
    if Path(name).is_dir():
        return Path(name, file) if Path(name, file).is_file() else None
    with suppress(ValueError):
        if isinstance(cached := huggingface_hub.try_to_load_from_cache(name, file), str):
            return Path(cached)
    return None


def fetched(name: str, file: str) -> Path | None:
    """None if the model has no such file, or cannot be reached: loading it will say so."""
    if (found := at_hand(name, file)) or Path(name).is_dir():
        return found
    with suppress(Exception):
        if (
            huggingface_hub.try_to_load_from_cache(name, file) is None
        ):  # Else it is known to lack it.
            return Path(huggingface_hub.hf_hub_download(name, file))
    return None


def settings_in(name: str, file: str) -> Any:
    """A JSON file's content; empty if there is no such file."""
    try:
        return json.loads(path.read_bytes()) if (path := fetched(name, file)) else {}
    except ValueError as error:
        raise UsageError(
            f"{file} of {name} is damaged ({one_line(error)}); copy it again"
        ) from None
