"""The help of the flags that choose a model and its workers."""

from typing import Any

import typer


def option(metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


MODEL_FLAGS: dict[str, Any] = {
    "model": option("MODEL", "Folder, file, hub id, URL or FILE.py:NAME.", "-m", "--model"),
    "device": option("NAME", "auto, cpu, cuda[:N] or mps."),
    "dtype": option("TYPE", "auto, float32, float64, bfloat16 or float16."),
    "batch_size": option("N", "Texts in one model call."),
    "classes": option("A,B,...", "Names of the model's outputs, in order; or NAME=WORDS."),
    "trust_remote_code": option(None, "Run code that comes with a model.", "--trust-remote-code"),
    "multi_label": option(None, "The model gives one probability a label.", "--multi-label"),
    "threshold": option("P", "A label applies from this probability up; 0.5 by default."),
    "task": option("NAME", "Classify by zero-shot, prompt or similarity, into --classes."),
    "prompt": option("TEMPLATE", "With {text}; for zero-shot and similarity, with {class}."),
    "api": option("NAME", "A service's protocol: hf (default), openai, mlflow or kserve."),
    "request": option("JSON", "A service's request, with {text} or {texts} in it."),
    "response": option("DOTTED.PATH", "Where a service's reply holds the answer."),
    "header": option("'NAME: VALUE'", "Send this header; env:VARIABLE reads it. May be repeated."),
    "served_model": option("NAME", "The model to ask for under --api openai."),
    "concurrency": option("N", "Calls to a service at once; 4 by default."),
    "rate": option("N", "At most N calls a second."),
    "timeout": option("S", "Seconds a call; 30 by default."),
    "max_calls": option("N", "Stop the run after N calls; 100000 by default."),
    "jobs": option("N", "Worker processes, spread over the GPUs if there are any."),
    "cluster": option("ADDRESS", "Run on the workers of this Dask scheduler."),
}
