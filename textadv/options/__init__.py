"""The option groups. A field is a flag of the same name, and a keyword of the library."""

from textadv.options.attack import MIN_VALIDITY, AttackOptions
from textadv.options.audit import AuditOptions, AugmentOptions
from textadv.options.detect import DETECT_METHODS, DetectOptions
from textadv.options.judge import JudgeOptions
from textadv.options.model import DEFAULT_MODEL, ModelOptions, WorkerOptions
from textadv.options.rows import AuditInputOptions, InputOptions, JudgeInputOptions, OutputOptions
from textadv.options.train import TrainOptions
from textadv.options.values import PluginSpec, anchored, comma_list

__all__ = [
    "DEFAULT_MODEL",
    "DETECT_METHODS",
    "MIN_VALIDITY",
    "AttackOptions",
    "AuditInputOptions",
    "AuditOptions",
    "AugmentOptions",
    "DetectOptions",
    "InputOptions",
    "JudgeInputOptions",
    "JudgeOptions",
    "ModelOptions",
    "OutputOptions",
    "PluginSpec",
    "TrainOptions",
    "WorkerOptions",
    "anchored",
    "comma_list",
]
