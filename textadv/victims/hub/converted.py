"""The cache of a model's layers as onnxruntime takes them, under the name of its weights."""

import contextlib
import os
import shutil
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from torch import Tensor

from textadv.errors import UsageError
from textadv.resources.download import cache_folder
from textadv.resources.files import atomic_file
from textadv.victims.hub.products import FORMAT, Product, product_of

_MODELS_KEPT = 4


class Converted:
    """Without a name, or a cache that can be written, layers are converted in every run."""

    def __init__(self, name: str | None) -> None:
        self._name = name

    @cached_property
    def _folder(self) -> Path | None:
        if self._name is None:
            return None
        try:
            folder = cache_folder() / "converted" / f"{self._name.rpartition('@')[2]}-{FORMAT}"
            folder.mkdir(parents=True, exist_ok=True)
            os.utime(folder)
            for old in sorted(folder.parent.iterdir(), key=os.path.getmtime)[:-_MODELS_KEPT]:
                shutil.rmtree(old, ignore_errors=True)
        except (OSError, UsageError):
            return None
        return folder

    def product(self, layer: str, convert: Callable[[], bytes], **constants: Tensor) -> Product:
        if self._folder is None:
            return product_of(convert(), **constants)
        file = self._folder / f"{layer}.onnx"
        # onnxruntime refuses a file that was cut short, with errors that share no other base.
        with contextlib.suppress(Exception):
            return product_of(file.read_bytes(), **constants)
        graph = convert()
        with contextlib.suppress(OSError), atomic_file(file) as draft:
            draft.write(graph)
        return product_of(graph, **constants)
