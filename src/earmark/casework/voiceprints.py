"""Read new input as a voices model's own was read."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from earmark.casework.intake import take_in
from earmark.config.model import Config
from earmark.errors import EarmarkError
from earmark.files.given import existing, voices_input
from earmark.files.labels import read_labels, voice_labels
from earmark.files.listing import folder_of, list_files
from earmark.files.series.read import read_series
from earmark.methods.frontend.frames import framing
from earmark.methods.frontend.lpc import lpc_cepstra
from earmark.methods.frontend.mfcc import mfcc, with_deltas
from earmark.methods.frontend.vad import speech_mask
from earmark.methods.models.gmm import supervectors
from earmark.methods.samples import Samples
from earmark.methods.voices.model import VoiceModel
from earmark.methods.voices.prints import Voiceprints, recording_names, supervector_items
from earmark.methods.voices.series import fingerprint, resample
from earmark.methods.voices.space import SUPERVECTOR, WARPED
from earmark.steps.ubm import frame_statistics

Files = list[dict[str, Any]]


def _describe(model: VoiceModel, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
    """One recording's series and item."""
    front, reading = model.reading["front"], model.reading
    (window, hop), shape = framing(**front["frames"]), dict(front["mfcc"])
    reach, mask = shape.pop("delta_reach"), speech_mask(samples, window, hop, **front["vad"])
    if front["cepstra"] == "lpc":
        frames = series = lpc_cepstra(samples, window, hop)[mask]
    else:
        frames = with_deltas(mfcc(samples, window, hop, **shape), reach)[mask]
        series = frames[:, : shape["coefficients"]]
    if model.space.distance not in WARPED:
        series = resample(series, model.space.steps)
    if model.space.distance != SUPERVECTOR:
        return series, series
    vectors = supervectors(**frame_statistics(reading, [frames]), **front["supervector"])
    return series, supervector_items(vectors, reading["mean_supervector"])[0]


def read_voiceprints(
    model: VoiceModel, inputs: Sequence[str], config: Config, cores: int
) -> tuple[Voiceprints, Files]:
    given, root = voices_input(inputs), None
    if bool(given["audio"]) != ("front" in model.reading):
        raise EarmarkError(
            f"This model was made from {'series files' if given['audio'] else 'audio'}, "
            "and needs the same."
        )
    if given["audio"]:
        source, segments = existing(inputs), model.reading["front"]["segments"]
        found = take_in(source, Path(config.out), partial(_describe, model), cores, **segments)
        series, items = map(list, zip(*found.features, strict=True))
        new = Voiceprints(*recording_names(found.keys), [""] * len(series), series, items)
        files, names, root = found.files, found.paths, folder_of(source)
    else:
        paths = list(map(Path, given["series"]))
        chosen = {
            name: value
            for name in ("layout", "label_column")
            if (value := getattr(config.voices, name)) != "auto"
        }
        read = read_series(paths, **model.reading["layout"] | chosen)
        new = Voiceprints(
            read.ids, list(map(fingerprint, read.series)), read.labels, read.series, read.series
        )
        files = [
            {"path": e.path, "status": "used", "sha256": e.sha256}
            for path in paths
            for e in list_files(path)
        ]
        names = read.ids
    if config.labels:
        labels = voice_labels(
            read_labels(config.labels, names, root, None),
            config.voices.label or model.reading["label"],
        )
        new.labels = [labels.get(name, "") for name in names]
    return new, files
