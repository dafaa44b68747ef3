"""The help of the flags that choose a model and its workers."""

from typing import Any

import typer


def option(metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


MODEL_FLAGS: dict[str, Any] = {
    "model": option("MODEL", "Folder, hub id, FILE.py:NAME or module:NAME.", "-m", "--model"),
    "device": option("NAME", "auto, cpu, cuda[:N] or mps."),
    "dtype": option("TYPE", "auto, float32, float64, bfloat16 or float16."),
    "batch_size": option("N", "Texts in one model call."),
    "classes": option("A,B,...", "Names of the model's outputs, in order."),
    "trust_remote_code": option(None, "Run code that comes with a model.", "--trust-remote-code"),
    "jobs": option("N", "Worker processes, spread over the GPUs if there are any."),
    "cluster": option("ADDRESS", "Run on the workers of this Dask scheduler."),
}
