"""What is trained, and how."""

from dataclasses import dataclass

from textadv.errors import UsageError
from textadv.options.values import at_least, fraction, one_of

SWAPS, ATTACK, CERTIFIED = "swaps", "attack", "certified"


@dataclass(frozen=True)
class TrainOptions:
    arch: str | None = None
    from_model: str | None = None
    vectors: str | None = None
    valid: str | None = None
    epochs: int | None = None
    lr: float | None = None
    max_length: int | None = None
    vocab_size: int | None = None
    adversarial: bool = False
    attack_sample: int | None = None
    scheme: str | None = None
    certified: bool = False

    def __post_init__(self) -> None:
        at_least(self, 1, "epochs", "max_length", "vocab_size", "attack_sample")
        fraction(self, "lr", up_to_one=True)
        if (self.arch is None) == (self.from_model is None):
            raise UsageError("give either --arch cnn|lstm|HUB_ID or --from MODEL")
        if self.arch not in ("cnn", "lstm") and (self.vectors or self.vocab_size):
            raise UsageError("--vectors and --vocab-size build a new --arch cnn or lstm; drop them")
        one_of(self, "scheme", (SWAPS, ATTACK))
        if not self.adversarial and (self.attack_sample or self.scheme):
            raise UsageError(
                f"--{'scheme' if self.scheme else 'attack-sample'} needs --adversarial"
            )
        if self.adversarial and self.certified:
            raise UsageError("--adversarial and --certified are two ways to harden; choose one")
