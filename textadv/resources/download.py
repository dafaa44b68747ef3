"""Downloads into the user's cache: checked, with progress, whole or not at all."""

import os
import shutil
from pathlib import Path

from platformdirs import user_cache_path

from textadv.errors import UsageError, one_line
from textadv.notes import shows_progress
from textadv.version import VERSION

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


def _copy_local(url: str, target: str, _: object) -> None:
    """pooch has no downloader for a mirror that is a folder."""
    from urllib.request import url2pathname

    shutil.copyfile(url2pathname(url.removeprefix("file://")), target)


def download(url: str, name: str, sha256: str | None = None) -> Path:
    """The cached file. `$TEXTADV_MIRROR` names a server that has each file under `name`."""
    path = cache_folder() / "downloads" / name
    if path.exists():  # It was checked when it came, or the user put it there.
        return path
    import ssl

    import pooch  # type: ignore[import-untyped]

    if mirror := os.environ.get("TEXTADV_MIRROR"):
        url = f"{mirror.rstrip('/')}/{name}"
    pooch.get_logger().setLevel("WARNING")
    over_http = pooch.HTTPDownloader(
        progressbar=shows_progress(),
        chunk_size=1 << 16,
        timeout=_TIMEOUT_SECONDS,
        headers={"User-Agent": f"textadv/{VERSION}", "Accept-Encoding": "identity"},
        verify=ssl.get_default_verify_paths().cafile or True,  # The system's own authorities.
    )
    downloader = _copy_local if url.startswith("file://") else over_http
    try:
        pooch.retrieve(url, sha256 and f"sha256:{sha256}", name, path.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        raise DownloadError(f"cannot download {url} ({_cause(error)})") from None
    return path


def _cause(error: Exception) -> str:
    """pooch and requests tell these two apart only by their words."""
    if "does not match the known hash" in str(error):
        return "its checksum is not the published one"
    return "it broke off" if "IncompleteRead" in str(error) else one_line(error)
