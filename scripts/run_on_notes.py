"""Run the installed `earmark` on a chat export of Opus, AAC and MP3 notes, in the given folder."""

import csv
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import av
import numpy as np

from earmark.methods.samples import RATE
from earmark.simulate.export import write_export
from earmark.simulate.voices import make_voice, speak

CODECS = {"opus": "libopus", "m4a": "aac", "mp3": "libmp3lame"}
NOTES, SECONDS = 12, 3

folder, rng = Path(sys.argv[1]), np.random.default_rng(0)
voices, notes = {name: make_voice(rng) for name in "AB"}, []
for number in range(NOTES):
    sender, suffix = "AB"[number % 2], list(CODECS)[number % 3]
    sound = speak(rng, voices[sender], SECONDS)
    samples = (sound / np.abs(sound).max() * 10_000).astype(np.int16)
    frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
    frame.sample_rate, frame.pts = RATE, 0
    with av.open(file := folder / f"{number}.{suffix}", "w") as output:
        stream = output.add_stream(CODECS[suffix], RATE, layout="mono")
        output.mux(stream.encode(frame) + stream.encode())
    notes.append((file, sender, datetime(2024, 1, 1 + number)))
write_export(export := folder / "export.zip", notes)

earmark, out = Path(sys.executable).with_name("earmark"), folder / "out"
subprocess.run([earmark, "--help"], check=True, stdout=subprocess.DEVNULL)
for command, table in (("devices", "clusters.csv"), ("voices", "groups.csv")):
    subprocess.run([earmark, command, export, "-o", out], check=True)
    with (out / command / table).open(encoding="utf-8") as rows:
        if (found := len(list(csv.DictReader(rows)))) != NOTES:
            sys.exit(f"`earmark {command}` placed {found} of {NOTES} notes.")
