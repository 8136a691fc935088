"""How well assign, calibrate and compare do. Each corpus is measured once, and kept."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from zlib import crc32

import numpy as np
import soundfile
import soxr
import training
from corpora import Part
from make_corpus import CLIP, CONDITIONS, simulate
from scipy.signal import resample_poly
from training import Labelled

from earmark.casework import validation
from earmark.casework.calibrating import fit_calibration, learn_scorer
from earmark.casework.calibration import Calibration
from earmark.casework.validation import Trials, cllr, equal_error_rate
from earmark.files.audio.decode import decode
from earmark.methods.channel.cepstra import RESAMPLED
from earmark.methods.channel.scorer import KnownPhones, Scorer
from earmark.methods.channel.spectra import Measures
from earmark.methods.samples import RATE
from earmark.simulate.processing import through_codec

from common import Bench, main, rows, show

SEEDS, UNSEEN = (0, 1, 2), (61, 62, 63)
VOICES = ("an4", "emodb", "crema-d")
REAL = (*training.OWN_DEVICE, "readers")
DRAWS = 5  # of the phones that a model or a laboratory has


def _noisy(sound: np.ndarray, under_db: float, slope: float) -> np.ndarray:
    """With added noise whose power falls as frequency to the `slope`, from 50 Hz."""
    rng, hz = np.random.default_rng(crc32(sound.tobytes())), np.fft.rfftfreq(len(sound), 1 / RATE)
    spectrum = np.fft.rfft(rng.normal(size=len(sound))) / np.maximum(hz, 50) ** (slope / 2)
    noise = np.fft.irfft(spectrum, len(sound))
    return (sound + noise * sound.std() / noise.std() / 10 ** (under_db / 20)).astype(np.float32)


def _interpolated(sound: np.ndarray) -> np.ndarray:
    low = resample_poly(sound, 1, 2)
    return np.interp(np.arange(len(sound)) / 2, np.arange(len(low)), low).astype(np.float32)


CHANGES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "8 kHz": lambda x: soxr.resample(soxr.resample(x, RATE, 8000), 8000, RATE),
    "8 kHz, then Opus": lambda x: through_codec(
        resample_poly(resample_poly(x, 1, 2), 2, 1), "opus"
    ),
    "8 kHz, interpolated": _interpolated,
    "8 bits": lambda x: np.round(x * 128) / 128,
    "white noise at 10 dB": lambda x: _noisy(x, 10, 0),
    "pink noise at 10 dB": lambda x: _noisy(x, 10, 1),
    "white noise at 20 dB": lambda x: _noisy(x, 20, 0),
}


def simulated(bench: Bench, name: str, seed: int, change: str = "") -> Labelled:
    def parts() -> Iterator[Part]:
        corpus = bench.corpus(name, seed)
        for row in rows(corpus / "labels.csv"):
            samples = decode(corpus / "audio" / row["path"])[:]
            samples = CHANGES[change](samples) if change else samples
            yield Part(samples, row["device"], row["speaker"], row["room"])

    return training.measured(bench, "test", name, f"{name}-{seed}{change}", parts)


def real(bench: Bench, name: str) -> Labelled:
    parts = training.real_parts
    return training.measured(bench, "real", name, name, lambda: parts(bench.data, name))


def revoiced(bench: Bench, voices: str) -> Labelled:
    """`field`, with the speakers of another corpus."""

    def parts() -> Iterator[Part]:
        (speech := bench.scratch / f"voices-{voices}" / "speech").mkdir(parents=True, exist_ok=True)
        if not (microphones := speech.with_name("microphones")).exists():
            microphones.symlink_to(bench.data / "microphones")
        for speaker in (bench.data / "one-chain" / voices).iterdir():
            sound = np.concatenate([decode(file)[:] for file in sorted(speaker.iterdir())])
            soundfile.write(
                speech / f"{speaker.name}.flac", sound[: len(sound) // CLIP * CLIP], RATE
            )
        rng = np.random.default_rng([*voices.encode()])
        for part in simulate(rng, CONDITIONS["field"], speech.parent):
            yield part._replace(samples=part.samples.astype(np.float32))

    return training.measured(bench, "test", voices, f"field-{voices}", parts)


def part_of(one: Labelled, kept: np.ndarray) -> Labelled:
    labels = {name: getattr(one, name)[kept] for name in ("devices", "speakers", "sessions")}
    return one._replace(measures=one.measures.take(kept), **labels)


def split(one: Labelled, count: int, seed: int) -> tuple[Labelled, Labelled]:
    """`count` of the devices, and the others."""
    drawn = np.zeros(len(one.devices), bool)
    drawn[training.draw(np.random.default_rng(seed), one.devices, count)] = True
    return part_of(one, drawn), part_of(one, ~drawn)


def calibrated(one: Labelled) -> Calibration:
    return fit_calibration(one.measures, one.devices, one.speakers, 0).calibration


def scored(scorer: Scorer, one: Labelled) -> Trials:
    points, (i, j) = scorer.project(one.measures), np.triu_indices(len(one.devices), 1)
    return Trials(scorer.pair_scores(points, points)[i, j], one.devices[i] == one.devices[j])


def judged(calibration: Calibration, one: Labelled) -> np.ndarray:
    """Of all pairs: EER, % withheld, Cllr with those as ratios of 1, and the % of pairs of two
    devices that get 10 or more, with the check and without."""
    (scores, same), (i, j) = scored(calibration.scorer, one), np.triu_indices(len(one.devices), 1)
    is_usable, unchecked = (
        calibration.objections(one.measures) == "",
        calibration.ratios.log10(scores),
    )
    is_buried = calibration.population.is_buried(one.measures)
    is_given = ~np.isnan(calibration.pair_logs(scores, is_buried[i] & is_buried[j]))
    is_given &= is_usable[i] & is_usable[j]
    logs = unchecked * is_given
    false = (100 * (x[~same] >= 1).mean() for x in (logs, unchecked))
    eer = 100 * equal_error_rate(Trials(scores, same))
    return np.array([eer, 100 * (~is_given).mean(), cllr(Trials(logs, same)), *false])


def show_judged(name: str, found: list[np.ndarray]) -> None:
    eer, withheld, cost, false, unchecked = np.mean(found, axis=0)
    show(
        name, eer, withheld, f"{cost:.2f}", " ".join(f"{x[2]:.2f}" for x in found), false, unchecked
    )


def comparison(bench: Bench) -> None:
    """calibrated on, EER, % withheld, Cllr, each Cllr, % falsely 10 or more, that % unchecked"""
    for seeds in (SEEDS, UNSEEN):
        fields = [simulated(bench, "field", seed) for seed in seeds]
        pairs = zip(fields, np.roll(range(3), -1), strict=True)
        show_judged(f"field {seeds}", [judged(calibrated(a), fields[b]) for a, b in pairs])
    for voices in VOICES:
        calibration = calibrated(revoiced(bench, voices))
        found = [judged(calibration, simulated(bench, "field", seed)) for seed in SEEDS + UNSEEN]
        show_judged(f"field with the voices of {voices}", found)
    for name in REAL:
        one = real(bench, name)
        halves = [split(one, (one.devices.max() + 1) // 2, seed) for seed in range(DRAWS)]
        show_judged(f"half of {name}", [judged(calibrated(a), b) for a, b in halves])


def mismatch(bench: Bench) -> None:
    """calibrated on field 0, then by any in SCRATCH/earlier: tested on, and as in `comparison`"""
    calibrations = [calibrated(simulated(bench, "field", 0))]
    calibrations += map(Calibration.load, bench.scratch.glob("earlier"))
    tests = {f"field 1 {change}": simulated(bench, "field", 1, change) for change in ("", *CHANGES)}
    tests |= {name: real(bench, name) for name in REAL}
    for calibration in calibrations:
        for name, one in tests.items():
            show_judged(name, [judged(calibration, one)])
    reals = {name: real(bench, name) for name in training.OWN_DEVICE}
    for name, one in reals.items():
        calibration = calibrated(one)
        found = [judged(calibration, other) for other in reals.values() if other is not one]
        show_judged(f"calibrated on {name}, tested on the other real corpora", found)


def untrained(bench: Bench) -> None:
    """without a calibration: corpus, EER"""
    sets = [simulated(bench, name, 0) for name in ("field", "crossed")]
    for one in sets + [real(bench, name) for name in REAL]:
        show(one.name, 100 * equal_error_rate(scored(Scorer.untrained(), one)))


def _with_simulated(own: Labelled, added: Labelled) -> tuple[Calibration, Calibration]:
    """A calibration whose scorer also learns from `added`, and one whose map does too."""

    def learn(train: np.ndarray) -> Scorer:
        measures = zip(own.measures.take(train), added.measures, strict=True)
        devices = np.r_[own.devices[train], -1 - added.devices]
        return learn_scorer(Measures(*map(np.concatenate, measures)), devices, RESAMPLED)

    devices = np.unique(own.devices, return_inverse=True)[1]
    repeats = validation.held_out_trials(own.measures, learn, devices, own.speakers, 0)
    trials, count = [half for halves in repeats for half in halves], devices.max() + 1
    more = fit_calibration(added.measures, added.devices, added.speakers, 0).scores
    plain, scorer = calibrated(own), learn(np.arange(len(devices)))
    maps = (
        validation.fit_ratios(validation.joined(parts), phones, len(repeats))
        for parts, phones in ((trials, count), ([*trials, more], count + added.devices.max() + 1))
    )
    return tuple(replace(plain, scorer=scorer, ratios=ratios) for ratios in maps)


def augmentation(bench: Bench) -> None:
    """5 real phones: Cllr (% falsely 10 or more) alone, `crossed` in the scorer, in the map too"""
    for name in REAL:
        found = []
        for seed in range(DRAWS):
            own, others = split(real(bench, name), 5, seed)
            added = simulated(bench, "crossed", seed % len(SEEDS))
            for calibration in (calibrated(own), *_with_simulated(own, added)):
                scores, same = scored(calibration.scorer, others)
                logs = calibration.ratios.log10(scores)
                found.append([cllr(Trials(logs, same)), 100 * (logs[~same] >= 1).mean()])
        means = np.reshape(found, (DRAWS, 3, 2)).mean(axis=0)
        show(name, *(f"{cost:.2f} ({false:.1f})" for cost, false in means))


def placed(one: Labelled, count: int, seed: int) -> np.ndarray:
    """With two thirds of the clips of `count` phones as the model, for each other clip: whether
    its phone is known, whether the answer is right, and whether it is sure."""
    known, rng = split(one, count, seed)[0].devices, np.random.default_rng(seed)
    is_known = np.isin(one.devices, known)
    old = is_known & (rng.random(len(is_known)) < 2 / 3)
    phones = KnownPhones.learn(one.measures.take(old), one.devices[old])
    clusters, confidence = phones.assign(one.measures.take(~old))
    truth = np.where(is_known, one.devices, -1)[~old]
    return np.c_[truth >= 0, clusters == truth, confidence >= 0.9]


def assignment(bench: Bench) -> None:
    """corpus, known phones, % of their clips right, % of strangers unknown, % sure and wrong"""
    groups = {
        "field": ([simulated(bench, "field", seed) for seed in SEEDS], 9),
        "field, unseen seeds": ([simulated(bench, "field", seed) for seed in UNSEEN], 9),
        "crossed": ([simulated(bench, "crossed", seed) for seed in SEEDS], 6),
    }
    for name, (sets, most) in (groups | {x: ([real(bench, x)], 18) for x in REAL}).items():
        for count in (most, 3):
            found = [placed(one, count, seed) for one in sets for seed in range(DRAWS)]
            known, right, sure = np.vstack(found).T
            shares = right[known], right[~known], sure & ~right
            show(name, count, *(100 * share.mean() for share in shares))


if __name__ == "__main__":
    main(assignment, untrained, comparison, mismatch, augmentation)
