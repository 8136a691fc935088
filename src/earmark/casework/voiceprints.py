"""Read new input as a voices model's own was read."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from earmark.casework.embedding import OwnEmbedding
from earmark.casework.intake import Intake, take_in
from earmark.casework.voice_model import VoiceModel
from earmark.casework.voice_set import VoiceSet, recording_names, supervector_items
from earmark.config.model import Config
from earmark.errors import EarmarkError
from earmark.files.given import existing, voices_input
from earmark.files.labels import read_labels, voice_labels
from earmark.files.listing import Inputs, folder_of, list_files
from earmark.files.series.read import read_series
from earmark.methods.frontend.frames import framing
from earmark.methods.frontend.speech import speech_lpc, speech_mfcc
from earmark.methods.frontend.vad import speech_mask
from earmark.methods.models.gmm import supervectors
from earmark.methods.models.ubm import frame_statistics
from earmark.methods.resampling import resample
from earmark.methods.samples import Samples
from earmark.methods.speakers.voiceprint import stack, take_voiceprint
from earmark.methods.voices.series import fingerprint
from earmark.methods.voices.space import SUPERVECTOR, VOICEPRINT, WARPED

Files = list[dict[str, Any]]


def _describe(model: VoiceModel, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
    """One recording's series and item."""
    front, reading = model.reading["front"], model.reading
    mask = speech_mask(samples, *framing(**front["frames"]), **front["vad"])
    if front["cepstra"] == "lpc":
        frames = series = speech_lpc(samples, mask, **front["frames"])
    else:
        frames = speech_mfcc(samples, mask, **front["frames"], **front["mfcc"])
        series = frames[:, : front["mfcc"]["coefficients"]]
    if model.space.distance not in WARPED:
        series = resample(series, model.space.steps)
    if model.space.distance != SUPERVECTOR:
        return series, series
    vectors = supervectors(**frame_statistics(reading, [frames]), **front["supervector"])
    return series, supervector_items(vectors, reading["mean_supervector"])[0]


def _read_audio(
    model: VoiceModel, source: Inputs, config: Config, cores: int
) -> tuple[VoiceSet, Intake[Any]]:
    def read(feature: Callable[[Samples], Any], threads: int) -> Intake[Any]:
        segments = model.reading["front"]["segments"]
        return take_in(source, Path(config.out), feature, threads, **segments)

    speech = None
    if model.space.distance != VOICEPRINT:
        found = read(partial(_describe, model), cores)
        series, items = map(list, zip(*found.features, strict=True))
    else:
        if saved := model.reading.get("embedding"):  # a user's function may not be thread-safe
            own = OwnEmbedding.as_saved(config, saved)
            found = read(lambda samples: (take_voiceprint(samples), own.embed(samples)), 1)
            prints, embedded = map(list, zip(*found.features, strict=True))
            _, speech, profiles = stack(prints)
            vectors = own.vectors(embedded, found.keys, folder_of(source))
        else:
            found = read(take_voiceprint, cores)
            vectors, speech, profiles = stack(found.features)
        series, items = list(profiles[:, None]), list(vectors[:, None])
    return VoiceSet(*recording_names(found.keys), [""] * len(items), series, items, speech), found


def read_voiceprints(
    model: VoiceModel, inputs: Sequence[str], config: Config, cores: int
) -> tuple[VoiceSet, Files]:
    given, root = voices_input(inputs), None
    if bool(given["audio"]) != ("front" in model.reading):
        raise EarmarkError(
            f"This model was made from {'series files' if given['audio'] else 'audio'}, "
            "and needs the same."
        )
    if given["audio"]:
        new, found = _read_audio(model, source := existing(inputs), config, cores)
        files, names, root = found.files, found.paths, folder_of(source)
    else:
        paths = list(map(Path, given["series"]))
        chosen = {
            name: value
            for name in ("layout", "label_column")
            if (value := getattr(config.voices, name)) != "auto"
        }
        read = read_series(paths, **model.reading["layout"] | chosen)
        new = VoiceSet(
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
