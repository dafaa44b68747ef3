"""Downloads into the user's cache: checked, with progress, whole or not at all."""

import hashlib
import http.client
import os
import urllib.request
from pathlib import Path

from platformdirs import user_cache_path

from textadv.errors import UsageError, one_line
from textadv.notes import progress
from textadv.resources.files import atomic_file
from textadv.version import VERSION

_BLOCK = 1 << 20
_TIMEOUT_SECONDS = 60


class DownloadError(UsageError):
    """The cause alone: the caller knows the fix."""


def cache_folder() -> Path:
    folder = Path(os.environ.get("TEXTADV_CACHE") or user_cache_path("textadv"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(
            f"cannot make the cache {folder}: {error.strerror}; set TEXTADV_CACHE to another folder"
        ) from None
    return folder


def download(url: str, name: str, sha256: str | None = None) -> Path:
    """The cached file. `$TEXTADV_MIRROR` names a server that has each file under `name`."""
    path = cache_folder() / "downloads" / name
    if path.exists():
        return path
    if mirror := os.environ.get("TEXTADV_MIRROR"):
        url = f"{mirror.rstrip('/')}/{name}"
    digest = hashlib.sha256()
    try:
        request = urllib.request.Request(url, headers={"User-Agent": f"textadv/{VERSION}"})
        with (
            urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as response,
            atomic_file(path) as file,
        ):
            size = int(response.headers.get("Content-Length") or 0)
            blocks = iter(lambda: response.read(_BLOCK), b"")
            for block in progress(blocks, f"{name} (MiB)", -(-size // _BLOCK) or None):
                digest.update(block)
                file.write(block)
            if file.tell() < size:
                raise OSError(f"it broke off after {file.tell():,} of {size:,} bytes")
            if sha256 and digest.hexdigest() != sha256:
                raise OSError("its checksum is not the published one")
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise DownloadError(f"cannot download {url} ({one_line(error)})") from None
    return path
