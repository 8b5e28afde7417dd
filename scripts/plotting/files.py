"""Writes a file by the rules of harness/os/output.h.

A file appears in one step. It replaces only an empty file or a writable one that plot.py wrote,
whose permissions it keeps, and it follows a link.
"""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from PIL import Image

from .canvas import MAKER
from .errors import InputError

# The first release did not name itself in its figures. They are known by having no metadata, which
# matplotlib adds by default, and by the colour of their titles.
_UNMARKED_INK = bytes.fromhex("1c2430")


def _is_own_png(path: Path) -> bool:
    try:
        with Image.open(path, formats=["PNG"]) as image:
            if image.info:
                return bool(image.info.get("Software") == MAKER)
            top = image.crop((0, 0, image.width, min(image.height, 400)))
            return image.mode == "RGB" and _UNMARKED_INK * 3 in top.tobytes()
    except (OSError, ValueError, Image.DecompressionBombError):
        return False


def _is_own(path: Path) -> bool:
    if path.suffix == ".png":
        return _is_own_png(path)
    with path.open("rb") as file:
        start = file.read(1 << 14).decode("utf-8", "replace")
    if path.suffix == ".html":
        return "<title>cuquirks: " in start
    return f'<g id="{MAKER}">' in start or (
        '<g id="figure_1">' in start
        and "<metadata" not in start
        and f"fill: #{_UNMARKED_INK.hex()}" in start
    )


def _why_not_replaceable(path: Path) -> str:
    if not path.exists():
        return ""
    if not path.is_file():
        return "it is not a regular file"
    # Root has access to every file, so the mode counts too.
    if not (path.stat().st_mode & 0o222 and os.access(path, os.R_OK | os.W_OK)):
        return "it is read-only"
    return (
        "it exists and plot.py did not write it"
        if path.stat().st_size and not _is_own(path)
        else ""
    )


def check_outputs(paths: Iterable[Path]) -> None:
    """Call it before drawing, so that a refusal leaves every file as it was."""
    for path in paths:
        if why := _why_not_replaceable(path):
            raise InputError(f"cannot write {path}: {why}")


def write_output(path: Path, content: bytes) -> None:
    check_outputs([path])
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".cuquirks-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            _copy_permissions(target, draft)
            file.write(content)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _copy_permissions(old: Path, new: Path) -> None:
    """Copies as much as this user and the file system allow, if there is an old file."""
    with suppress(OSError):
        shutil.copystat(old, new)
        if sys.platform != "win32":
            # Any member may keep the group, but only root may keep another owner.
            os.chown(new, -1, old.stat().st_gid)
            os.chown(new, old.stat().st_uid, -1)
