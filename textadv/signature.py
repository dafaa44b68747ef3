"""A signature names every setting that a result depends on: `textadv:0.1.0|model:...|seed:0`."""

import hashlib

from textadv.version import VERSION


def signature(**settings: object) -> str:
    """Settings that are None or False were not in force, and are left out."""
    parts = [f"textadv:{VERSION}"]
    for name, value in settings.items():
        if value is not None and value is not False:
            shown = "yes" if value is True else str(value).replace("|", "/")
            parts.append(f"{name.replace('_', '-')}:{shown}")
    return "|".join(parts)


def settings_of(signed: str) -> dict[str, str]:
    """An imported run's signature is its tool's name alone, which stands for the method."""
    pairs = (part.partition(":") for part in signed.split("|"))
    return dict((name, value) if colon else ("method", name) for name, colon, value in pairs)


def fingerprint(*contents: bytes | memoryview) -> str:
    """Eight hex digits that identify weights or a table, wherever they are stored."""
    digest = hashlib.sha256()
    for content in contents:
        digest.update(content)
    return digest.hexdigest()[:8]
