"""onnxruntime's sessions: on the processor, quiet, and with nothing sent to its maker."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from textadv.victims.scores import Floats

_PROVIDERS = ["CPUExecutionProvider"]


def _with_settings(threads: int) -> tuple[Any, Any]:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Its official builds have it on.
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = threads, 4
    return onnxruntime, settings


def open_model(file: Path, threads: int) -> Any:
    runtime, settings = _with_settings(threads)
    return runtime.InferenceSession(file, settings, _PROVIDERS)


def open_layer(graph: bytes, constants: Mapping[str, Floats]) -> Any:
    """One of many: it must open quickly, and keep no threads or spare memory to itself."""
    runtime, settings = _with_settings(threads=1)
    settings.enable_cpu_mem_arena = settings.enable_mem_pattern = False
    settings.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    values = list(map(runtime.OrtValue.ortvalue_from_numpy, constants.values()))
    if values:
        settings.add_external_initializers(list(constants), values)
    session = runtime.InferenceSession(graph, settings, _PROVIDERS)
    session.borrowed = values  # It may go on reading them.
    return session
