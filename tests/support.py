"""What the tests share: the command, small corpora and plain readers."""

import csv
import hashlib
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from earmark.simulate.voices import make_voice, speak

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="the public data is not beside the checkout"
)
TINY = {
    "ubm.components": 8,
    "ubm.iterations": 3,
    "autoencoder.hidden": [16],
    "autoencoder.bottleneck": 6,
    "autoencoder.steps": 5,
    "context.frames": 1000,
    "ivector.iterations": 2,
}


def sets(settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


def hashes(path, skip=None):
    files = (
        [path] if path.is_file() else [Path(d, n) for d, _, names in os.walk(path) for n in names]
    )
    kept = (
        f
        for f in files
        if f.is_file() and not (skip and f.is_relative_to(skip)) and os.access(f, os.R_OK)
    )
    return {file: hashlib.sha256(file.read_bytes()).hexdigest() for file in kept}


def command(*words):
    return [sys.executable, "-m", "earmark", *map(str, words)]


def earmark(*words, status=0, **options):
    """Run the command. Whatever happens, no traceback may show and no input may change."""
    out = words[words.index("-o") + 1] if "-o" in words else words[-1]
    inputs = [word for word in words if isinstance(word, Path) and word != out]
    before = [hashes(path, out) for path in inputs]
    done = subprocess.run(command(*words), capture_output=True, text=True, **options)
    text = done.stdout + done.stderr
    assert done.returncode == status, text
    assert "Traceback" not in text
    assert [hashes(path, out) for path in inputs] == before
    return text


def module(folder, *lines, use="use rule * from earmark", config="config", prefix=None):
    """A user's Snakefile, with Earmark as a module and then `lines`."""
    head = [
        "module earmark:",
        f"    snakefile: {str(ROOT / 'Snakefile')!r}",
        f"    config: {config}",
    ]
    head += [f"    prefix: {prefix!r}"] if prefix else []
    (folder / "user.smk").write_text("\n".join([*head, use, *lines, ""]))
    return folder / "user.smk"


def snakemake(directory, *words, status=0, snakefile=ROOT / "Snakefile", **options):
    fixed = [
        sys.executable,
        "-m",
        "snakemake",
        "-s",
        snakefile,
        "-d",
        directory,
        "--cores",
        2,
    ]
    done = subprocess.run(
        list(map(str, [*fixed, *words])), capture_output=True, text=True, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def jobs(output):
    """How many jobs of each rule Snakemake lists, without the targets."""
    found = Counter(re.findall(r"^\s*(?:local)?rule (\w+):", output, re.M))
    return {
        rule: n
        for rule, n in found.items()
        if rule not in ("all", "devices", "voices", "experiment")
    }


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def column(path, name, key="path"):
    return {row[key]: row[name] for row in rows(path)}


def score(corpus, table):
    """ACC from 0 to 1 of a table with `path` and `cluster`."""
    from earmark.methods.clustering.metrics import accuracy

    truth, found = column(corpus / "labels.csv", "device"), column(table, "cluster")
    return accuracy(list(truth.values()), [int(found[path] or -1) for path in truth])


def speech(seconds=2.0, seed=0):
    rng = np.random.default_rng(seed)
    sound = speak(rng, make_voice(rng), seconds)
    return (0.3 * sound / np.abs(sound).max() + rng.normal(0, 3e-4, len(sound))).astype(np.float32)
