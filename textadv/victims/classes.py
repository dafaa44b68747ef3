"""A model's class names, and the rules by which a row's label finds its class."""

import re
from collections.abc import Sequence

from textadv.errors import RowError, UsageError
from textadv.streams.records import Row, label_name

_NO_REAL_NAME = re.compile(r"(?:label_)?\d+", re.IGNORECASE)


class ClassNames:
    def __init__(self, names: Sequence[object]) -> None:
        self.names = tuple(map(label_name, names))
        self._by_name = {name.casefold(): index for index, name in enumerate(self.names)}
        if len(self._by_name) < len(self.names):
            raise UsageError(f"class names repeat in {self}; give distinct ones with --classes")

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, index: int) -> str:
        return self.names[index]

    def __str__(self) -> str:
        return ",".join(self.names)

    def renamed(self, names: Sequence[str]) -> "ClassNames":
        if len(names) != len(self):
            raise UsageError(f"--classes has {len(names)} names; give {len(self)}, one an output")
        return ClassNames(names)

    def gold_of(self, row: Row) -> str | None:
        """The row's true class as this model names it."""
        return None if row.get("label") is None else self[self.index_of(row)]

    def index_of(self, row: Row) -> int:
        """By the label's name; by its number in its own file, if this model has other names."""
        label, number = row["label"], row.get("label_index")
        is_named = label_name(label).casefold() in self._by_name
        if not is_named and type(number) is int and 0 <= number < len(self):
            return number
        return self.index(label)

    def index(self, label: object) -> int:
        name = label_name(label).casefold()
        if name in self._by_name:
            return self._by_name[name]
        name = str(int(label)) if isinstance(label, bool) else name
        # Classes named 1 to 4 have real names: there a label 0 is no index.
        unnamed = all(
            _NO_REAL_NAME.fullmatch(own) and int(own.split("_")[-1]) == index
            for index, own in enumerate(self.names)
        )
        numbered = all(own.lstrip("-").isdecimal() for own in self.names)
        if name.isdecimal() and len(name) < 9 and not numbered:
            if len(self) > 2 and not unnamed:
                example = ",".join(f"{number}={own}" for number, own in enumerate(self.names, 1))
                raise UsageError(
                    f"the label {name} is a number, but the model's classes have names; say which "
                    f"is which, in your data's own numbering, like --label-map '{example}'"
                )
            if int(name) < len(self):
                return int(name)
        fix = "--classes to name the model's outputs" if unnamed else "--label-map"
        fix = "--label-map -1= if it stands for no label" if name == "-1" else fix
        raise RowError(
            f"unknown label {label_name(label)[:80]!r}; the model's classes are "
            f"{', '.join(self.names)}. Correct it, or give {fix}"
        )
