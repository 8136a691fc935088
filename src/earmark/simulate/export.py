"""A chat export around given recordings, as WhatsApp on an iPhone writes one."""

from __future__ import annotations

import zipfile
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

MARK = "\N{LEFT-TO-RIGHT MARK}"


def write_export(path: Path, notes: Iterable[tuple[Path, str, datetime]]) -> dict[Path, str]:
    """Zip each (file, sender, time) with its line of `_chat.txt`. Returns the files' new names.

    Equal notes give an equal archive, byte for byte.
    """
    names, lines = {}, []
    with zipfile.ZipFile(path, "w") as archive:
        for number, (file, sender, time) in enumerate(sorted(notes, key=lambda note: note[2]), 1):
            name = names[file] = f"{number:08}-AUDIO-{time:%Y-%m-%d-%H-%M-%S}{file.suffix}"
            lines.append(
                f"{MARK}[{time:%d/%m/%Y, %H:%M:%S}] {sender}: {MARK}<attached: {name}>\r\n"
            )
            archive.writestr(zipfile.ZipInfo(name), file.read_bytes())
        archive.writestr(zipfile.ZipInfo("_chat.txt"), "".join(lines))
    return names
