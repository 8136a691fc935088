"""The output folder: whose it is, and who is using it."""

from __future__ import annotations

import errno
import re
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.files import receipts
from earmark.files.atomic import SCRATCH, STAGE
from earmark.files.lock import locked
from earmark.files.receipts import OUTDATED, Receipt

MARKER = ".earmark"
HARMLESS = {".gitkeep", ".DS_Store", "Thumbs.db", "desktop.ini", ".snakemake", "lost+found"}
INVENTORY, RECORD, REPORT = ACCOUNT = "recordings.csv", "run.json", "report.html"
INTERMEDIATE = re.compile(r"(.+\.)?[0-9a-f]{20}\.npz")
UNWRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR)


def is_ours(out: Path) -> bool:
    return (out / MARKER).exists()


def holds_results(out: Path) -> bool:
    return (out / receipts.RECEIPTS).exists()


def check_usable(out: Path, inputs: Iterable[Path] = (), needed: Collection[str] = ()) -> None:
    """Refuse a folder that holds someone else's files, or an input where Earmark writes.

    In a folder that is shared with another workflow, only the names that are `needed` must be free.
    """
    if out.exists() and not out.is_dir():
        raise EarmarkError(f"The output folder {out} is a file.")
    if out.is_dir() and not is_ours(out):
        foreign = {item.name for item in out.iterdir()} - HARMLESS
        if foreign.intersection(needed or foreign):
            raise EarmarkError(
                f"The output folder {out} holds files that Earmark did not write. "
                "Choose a new or empty folder."
            )
    for path in map(Path.resolve, inputs):
        if any(path.is_relative_to(out.resolve() / name) for name in ("work", OUTDATED)) or (
            path == out.resolve()
        ):
            raise EarmarkError(
                f"The input {path} lies where the output goes. Choose another output folder."
            )


@contextmanager
def claimed(out: Path, inputs: Iterable[Path] = (), needed: Collection[str] = ()) -> Iterator[None]:
    """Hold the folder, and clear away what a killed run was writing."""
    check_usable(out, inputs, needed)
    with ExitStack() as stack:
        try:
            out.mkdir(parents=True, exist_ok=True)
            (out / MARKER).open("ab").close()
            (out / "work").mkdir(exist_ok=True)
            stack.enter_context(locked(out / "work" / "lock"))
        except BlockingIOError:
            raise EarmarkError(
                f"Another run is using {out}. Wait for it to end, or choose another output folder."
            ) from None
        except OSError as error:
            if error.errno not in UNWRITABLE:
                raise
            raise EarmarkError(f"Cannot write to {out}: {error.strerror}.") from None
        for stage in (out / SCRATCH).glob(f"{STAGE}*"):
            shutil.rmtree(stage, ignore_errors=True)
        yield


@contextmanager
def replacing(
    out: Path, command: str, inputs: Iterable[Path], *names: str, model: Path | None = None
) -> Iterator[tuple[Path, str]]:
    """For a command without a workflow: hold `out`, and stage its results over any earlier ones.

    Gives the stage, and a prefix for the files of its `ACCOUNT`: none, unless one of those names is
    taken. If its `model` lies in `out`, its results stand only for as long as that does.
    """
    with claimed(out, inputs):
        others = [one for one in receipts.read_receipts(out).values() if one.maker != command]
        mine = receipts.read_receipts(out).get(command, Receipt(command, []))
        contested = ACCOUNT if holds_results(out) else (RECORD, REPORT)
        is_taken = any((out / name).exists() and name not in mine.names for name in contested)
        prefix = f"{command}-" * is_taken
        facts = {
            one.maker: one.facts[one.maker]
            for one in others
            if model and any((out / name).resolve() == model.resolve() for name in one.files)
        }
        receipt = Receipt(command, [*names, *(prefix + name for name in ACCOUNT)], facts)
        aside = receipts.make_way(out, receipt)
        try:
            with receipts.publishing(out, receipt) as stage:
                yield stage, prefix
        except EarmarkError:
            receipts.put_back(out, aside)
            raise
        receipts.drop_replaced(out)


def clean(out: Path, rules: Iterable[str]) -> int:
    """Delete the intermediate files of `rules`, and return their size. Results stay current."""
    if not is_ours(out):
        raise EarmarkError(f"{out} is not an output folder of Earmark.")
    if (out / "work").is_symlink():
        raise EarmarkError(f"{out / 'work'} is a link. Earmark deletes nothing through a link.")
    with claimed(out):
        folders = [path for rule in rules if not (path := out / "work" / rule).is_symlink()]
        found = (path for folder in folders for path in folder.glob("*.npz"))
        bundles = [path for path in found if INTERMEDIATE.fullmatch(path.name)]
        size = sum(path.lstat().st_size for path in bundles)
        for path in bundles:
            path.unlink()
    return size
