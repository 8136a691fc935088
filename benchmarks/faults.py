"""The slow fault checks. Each stops with an error if its promise is broken."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import soundfile

from common import ENVIRONMENT, Bench, earmark, main, rows, show

CLUSTERS = "devices/clusters.csv"


def kills(bench: Bench) -> None:
    """kill at 20 seeded moments, then rerun: method, moment (s), same clusters"""
    rng = np.random.default_rng(0)
    for method, count in (("channel", 16), ("fusion3", 4)):
        words = ["devices", str(bench.corpus("case") / "audio"), "--method", method, "-o"]
        with bench.fresh() as out:
            seconds, expected = earmark(*words, out).seconds, rows(Path(out, CLUSTERS))
        for moment in sorted(rng.uniform(0, seconds, count)):
            with bench.fresh() as out:
                quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
                process = subprocess.Popen(
                    [sys.executable, "-m", "earmark", *words, out],
                    start_new_session=True,
                    env=ENVIRONMENT,
                    **quiet,
                )
                time.sleep(moment)
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
                earmark(*words, out)
                show(method, moment, is_same := rows(Path(out, CLUSTERS)) == expected)
                assert is_same


def full_disk(bench: Bench) -> None:
    """a real full disk (mounts a tmpfs, so needs root): its size, the message"""
    audio = bench.corpus("case") / "audio"
    for size in ("16k", "200k", "700k", "2m"):
        with bench.fresh() as disk:
            subprocess.run(
                ["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", disk], check=True
            )
            try:
                output = earmark("devices", audio, "-o", disk, status=1).output
                show(size, output.splitlines()[-1])
                assert (
                    "disk is full" in output
                    and "Traceback" not in output
                    and not Path(disk, CLUSTERS).exists()
                )
                subprocess.run(["mount", "-o", "remount,size=100m", disk], check=True)
                earmark("devices", audio, "-o", disk)
            finally:
                subprocess.run(["umount", disk], check=True)


def long_recording(bench: Bench) -> None:
    """three hours of 44.1 kHz stereo among 20 clips: work, seconds, MB"""
    clips = sorted((bench.corpus("one") / "audio").iterdir())
    with bench.fresh() as folder:
        (audio := Path(folder, "audio")).mkdir()
        for clip in clips[:20]:
            shutil.copy(clip, audio)
        block = np.repeat(
            np.concatenate([soundfile.read(clip, dtype="int16")[0] for clip in clips]), 3
        )[: 44100 * 600]
        with soundfile.SoundFile(audio / "long.wav", "w", 44100, 2) as file:
            for _ in range(18):
                file.write(np.c_[block, block])
        for name, *words in (
            ("channel", "devices"),
            ("fusion3", "devices", "--method", "fusion3"),
            ("voices", "voices"),
        ):
            run = earmark(*words, audio, "-o", Path(folder, "out"))
            show(name, run.seconds, round(run.megabytes))
            assert run.megabytes < 1024


def limits(bench: Bench) -> None:
    """past a limit, under a memory cap of 2 GB: seconds, the message"""
    with bench.fresh() as folder:
        (audio := Path(folder, "audio")).mkdir()
        for name, size in (("13 hours.wav", 13 * 3600 * 8000), ("17 GiB.wav", 17 * 2**30)):
            soundfile.write(audio / name, np.zeros(10), 8000, "PCM_U8")
            with (audio / name).open("r+b") as file:
                file.seek(40)
                file.write(min(size, 2**32 - 1).to_bytes(4, "little"))
                file.truncate(44 + size)
        before = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, before[1]))
        run = earmark("devices", audio, "-o", Path(folder, "out"), status=2)
        resource.setrlimit(resource.RLIMIT_DATA, before)
        show(run.seconds, run.output.splitlines()[-1])
        assert "12 hours" in run.output and "16 GiB" in run.output


if __name__ == "__main__":
    main(kills, full_disk, long_recording, limits)
