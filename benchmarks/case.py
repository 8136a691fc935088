"""`earmark case`: the figures in docs/case.md.

case.py DATA_DIR SCRATCH_DIR [handsets] [unseen] [examiner] [people] [real]
"""

import shutil
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path

import make_case
import numpy as np
import soundfile
from corpora import RATE
from fit_case import examiners_clips
from training import OWN_DEVICE

from earmark import examine_case
from earmark.report.tables import SURE
from earmark.simulate.export import write_export

from common import Bench, main, rows, show

SEEDS = (0, 1, 2)
QUICK = {"report.clips": 0}
HANDSET_COLUMNS = ("Named rightly", "Wrong handset", "Undecided", "Sure and wrong")
# Of `ring`: a second phone, the shared one, and the borrowed one.
SECOND, SHARED, BORROWED = "phone1", "phone2", "phone5"


def _copy(corpus: Path, folder: Path, paths: Iterable[str]) -> Path:
    folder.mkdir(parents=True)
    for path in paths:
        shutil.copy(corpus / "audio" / path, folder)
    return folder


def _handset_scores(exhibits: Path, references: Path, labels: list[dict]) -> list[float]:
    """In percent: the first of the seized phones' notes, the others of all notes."""
    table = examine_case(exhibits, references, config=QUICK)
    seized, devices = {one.name for one in references.iterdir()}, {}
    for row in labels:
        devices[row["path"]] = row["device"] if row["device"] in seized else ""
    truth, is_undecided = table["path"].map(devices), table["answer"] == "undecided"
    is_wrong = (table["handset"] != truth) & ~is_undecided
    shares = (
        (table["handset"] == truth)[truth != ""],
        is_wrong & (table["handset"] != ""),
        is_undecided,
        is_wrong & (table["confidence"] >= SURE),
    )
    return [100 * float(share.mean()) for share in shares]


def handsets(bench: Bench, seeds: Iterable[int] = SEEDS) -> None:
    """`crossed`, with two speakers' clips of four phones as references. Simulated phones."""
    show("Seed", "Seized", *HANDSET_COLUMNS)
    scores = []
    for seed in seeds:
        labels = rows((corpus := bench.corpus("crossed", seed)) / "labels.csv")
        phones, people = (sorted({row[key] for row in labels}) for key in ("device", "speaker"))
        for half, voices in ((phones[:4], people[:2]), (phones[4:], people[-2:])):
            known = [r for r in labels if r["device"] in half and r["speaker"] in voices]
            with bench.fresh() as scratch:
                for phone in half:
                    own = (row["path"] for row in known if row["device"] == phone)
                    _copy(corpus, Path(scratch, "references", phone), own)
                rest = (row["path"] for row in labels if row not in known)
                exhibits = _copy(corpus, Path(scratch, "exhibits"), rest)
                scores.append(_handset_scores(exhibits, Path(scratch, "references"), labels))
            show(seed, f"{half[0]} to {half[-1]}", *scores[-1])
    show("All", "", *np.mean(scores, axis=0).tolist())


def unseen(bench: Bench) -> None:
    """The same, on seeds that had no part in choosing the evidence."""
    handsets(bench, (3, 4, 5))


def examiner(bench: Bench) -> None:
    """`ring`, with ten clips of five phones in another voice and place. Simulated phones."""
    show("Seed", *HANDSET_COLUMNS)
    for seed in SEEDS:
        corpus, references = bench.corpus("ring", seed), bench.scratch / f"examiner{seed}"
        if not references.exists():
            rng = np.random.default_rng([seed, make_case.NAMES.index("ring")])
            studio = bench.data / "one-chain" / make_case.STUDIOS[seed]
            for number, part in enumerate(list(examiners_clips(rng, studio))):
                (folder := references / f"phone{part.device}").mkdir(parents=True, exist_ok=True)
                soundfile.write(folder / f"{number}.wav", part.samples.clip(-1, 1), RATE)
        show(seed, *_handset_scores(corpus / "audio", references, rows(corpus / "labels.csv")))


def _findings(bench: Bench, corpus: Path) -> tuple[list[dict], dict[str, set[str]]]:
    """With the speakers as senders, at random times; and each speaker's true phones."""
    labels, rng, phones = rows(corpus / "labels.csv"), np.random.default_rng(0), defaultdict(set)
    for row in labels:
        phones[row["speaker"]].add(row["device"])
    times = [datetime(2024, 1, 13) + timedelta(hours=int(n)) for n in rng.permutation(len(labels))]
    notes = [
        (corpus / "audio" / row["path"], row["speaker"], time)
        for row, time in zip(labels, times, strict=True)
    ]
    with bench.fresh() as scratch:
        write_export(export := Path(scratch, "export.zip"), notes)
        examine_case(export, config=QUICK, out=Path(scratch, "out"))
        return rows(Path(scratch, "out/case/findings.csv")), phones


def _is_true(finding: dict, phones: dict[str, set[str]]) -> bool:
    """Nobody here changes phone at one time, or has another's voice."""
    own = [phones[person] for person in finding["people"].split("; ")]
    if finding["finding"] == "two phones":
        return len(own[0]) > 1
    is_sharing = finding["finding"] in ("shared phone", "borrowed phone")
    return is_sharing and bool(set.intersection(*own))


def _false(findings: list[dict], phones: dict[str, set[str]]) -> list[str]:
    false = [row for row in findings if not _is_true(row, phones)]
    counts = [sum(row["doubt"] == word for row in false) for word in ("sure", "likely", "possible")]
    return [*map(str, counts), ", ".join(r["finding"] for r in false if r["doubt"] == "sure")]


def people(bench: Bench) -> None:
    """`ring`: the chance given to each true finding, and the false ones. Simulated phones."""
    show("Seed", "Second", "Shared", "Borrowed", "False: sure", "likely", "possible", "")
    for seed in SEEDS:
        findings, phones = _findings(bench, bench.corpus("ring", seed))
        chances = []
        for phone, is_one in ((SECOND, True), (SHARED, False), (BORROWED, False)):
            users = {person for person, own in phones.items() if phone in own}
            found = (
                row["chance"]
                for row in findings
                if set(row["people"].split("; ")) == users
                and _is_true(row, phones)
                and (row["finding"] == "two phones") == is_one
            )
            chances.append(max(found, default="not found"))
        show(seed, *chances, *_false(findings, phones))


def real(bench: Bench) -> None:
    """Real speakers on a device of their own each, so that every finding counts as false."""
    show("Corpus", "Senders", "False: sure", "likely", "possible", "")
    for name in OWN_DEVICE:
        findings, phones = _findings(bench, bench.corpus(name))
        show(name, len(phones), *_false(findings, phones))


if __name__ == "__main__":
    main(handsets, unseen, examiner, people, real)
