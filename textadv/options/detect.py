"""How a detector is made or found."""

from dataclasses import dataclass

from textadv.errors import UsageError
from textadv.options.values import flag, fraction, one_of

DETECT_METHODS = ("combined", "spelling", "fgws", "occlusion", "confidence")


@dataclass(frozen=True)
class DetectOptions:
    method: str | None = None
    freq: str | None = None
    calibrate: str | None = None
    fpr: float | None = None
    save: str | None = None
    detector: str | None = None
    language: str | None = None

    def __post_init__(self) -> None:
        one_of(self, "method", DETECT_METHODS)
        fraction(self, "fpr")
        if self.detector is not None:
            for name in ("method", "freq", "calibrate", "fpr", "save", "language"):
                if getattr(self, name) is not None:
                    raise UsageError(f"--detector holds its own settings; drop {flag(name)}")
        elif self.calibrate is None:
            raise UsageError(
                "a detector needs a threshold; give --calibrate CLEAN_FILE, "
                "or --detector FILE for one that was saved with --save"
            )
        elif self.method == "fgws" and self.freq is None:
            raise UsageError("fgws needs --freq TABLE; make one with `textadv freq-table`")
