#!/usr/bin/env python3
"""Lay out real recordings, unchanged, as a labelled corpus.

    make_real.py CORPUS OUT_DIR --data DATA_DIR [--speakers N] [--seed N]

CORPUS is a folder of DATA/own-device, where each speaker counts as a device; one of DATA/one-chain,
which is one device; or `chains`, up to 80 clips of every one-chain corpus. Writes
OUT_DIR/audio/<random name> and OUT_DIR/labels.csv (path, device, speaker).
"""

from __future__ import annotations

import random
import shutil
from pathlib import Path

from corpora import arguments, write_labels

Clip = tuple[Path, str, str]  # file, device, speaker


def clips(rng: random.Random, corpus: Path, speakers: int | None) -> list[Clip]:
    folders = sorted(corpus.iterdir())
    is_one_chain = corpus.parent.name == "one-chain"
    return [
        (file, corpus.name if is_one_chain else folder.name, f"{corpus.name}-{folder.name}")
        for folder in rng.sample(folders, min(speakers or len(folders), len(folders)))
        for file in sorted(folder.iterdir())
    ]


def main() -> None:
    parser = arguments(__doc__, "one-chain/ and own-device/", None)
    parser.add_argument("--speakers", type=int, help="draw this many from each corpus")
    args = parser.parse_args()
    rng = random.Random(args.seed)
    if args.name == "chains":
        each = [clips(rng, one, args.speakers) for one in sorted(args.data.glob("one-chain/*"))]
        chosen = [clip for some in each for clip in rng.sample(some, min(80, len(some)))]
    else:
        folders = [args.data / kind / args.name for kind in ("one-chain", "own-device")]
        corpus = next(filter(Path.is_dir, folders), None)
        if corpus is None:
            parser.error(f"neither {folders[0]} nor {folders[1]} is a folder")
        chosen = clips(rng, corpus, args.speakers)
    (args.out / "audio").mkdir(parents=True)
    rows = []
    for file, *labels in chosen:
        name = rng.randbytes(6).hex() + file.suffix
        shutil.copyfile(file, args.out / "audio" / name)
        rows.append((name, *labels))
    write_labels(args.out, ("device", "speaker"), rows)


if __name__ == "__main__":
    main()
