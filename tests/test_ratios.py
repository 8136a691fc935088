"""The scorer, the check for unlike recordings, and the words for a ratio."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal
from scipy.stats import multivariate_t

from earmark.casework.assign import assign
from earmark.casework.calibrating import fit_calibration
from earmark.casework.calibration import BOTH_NOISY, THIN, UNLIKE, Calibration
from earmark.casework.compare import NARROW, compare
from earmark.casework.ratios import PROPOSITIONS, verbal
from earmark.casework.store import DEVICES, write_model
from earmark.config.load import make_config
from earmark.files.audio.decode import decode
from earmark.methods.channel.population import NOISIER, OTHER_RATE, OTHER_SOUND, Population
from earmark.methods.channel.scorer import FREEDOM, NARROWER, OTHER_DEPTH, KnownPhones, Scorer
from earmark.methods.channel.spectra import measure, stack
from earmark.simulate.conditions import Conditions
from earmark.simulate.corpus import make_clips
from earmark.simulate.demo import synthetic_speakers

from support import DATA, ROOT, column, needs_data, rows

FIXTURES = ROOT / "tests/fixtures"
PHONES, EACH, KNOWN = 12, 20, 8


def measured(sounds):
    return stack([measure(np.asarray(sound, np.float32)) for sound in sounds])


def narrow(sound):
    return soxr.resample(soxr.resample(sound, 16000, 8000), 8000, 16000)


def poorly_narrow(sound):
    """Faint images of the voice remain above 4 kHz."""
    return signal.resample_poly(signal.resample_poly(sound, 1, 2), 2, 1)


def interpolated(sound):
    low = signal.resample_poly(sound, 1, 2)
    return np.interp(np.arange(2 * len(low)) / 2, np.arange(len(low)), low)


def repeated(sound):
    return np.repeat(signal.resample_poly(sound, 1, 2), 2)


def noisy(sound, under_db=10):
    noise = np.random.default_rng(abs(hash(float(sound.sum())))).normal(size=len(sound))
    return sound + noise * sound.std() * 10 ** (-under_db / 20)


def coarse(sound):
    return np.round(sound * 128) / 128


def combed(sound):
    """An echo after 2 ms, as from two microphones mixed to one channel."""
    return signal.lfilter(np.r_[0.5, np.zeros(31), 0.49], 1, sound)


@pytest.fixture(scope="module")
def lab():
    """The sounds, measures, phones and speakers of twelve phones."""
    conditions = Conditions((EACH,) * PHONES, seconds=(2, 2))
    clips = list(make_clips(synthetic_speakers(10), conditions, 5))
    sounds, speakers = [clip.decoded() for clip in clips], [clip.speaker for clip in clips]
    return sounds, measured(sounds), np.arange(len(clips)) // EACH, np.array(speakers)


@pytest.fixture(scope="module")
def calibration(lab):
    _, measures, phones, speakers = lab
    old = phones < KNOWN
    return fit_calibration(measures.take(old), phones[old], speakers[old], 0).calibration


def write_sounds(folder, sounds, rate=16000):
    folder.mkdir(exist_ok=True)
    for name, sound in sounds.items():
        soundfile.write(folder / f"{name}.wav", soxr.resample(sound, 16000, rate), rate)
    return folder


@pytest.fixture(scope="module")
def resampled(lab, tmp_path_factory):
    """The measures of the same sounds, read from 48 kHz files."""
    folder = write_sounds(tmp_path_factory.mktemp("48"), dict(enumerate(lab[0])), 48000)
    return measured(decode(folder / f"{row}.wav")[:] for row in range(len(lab[0])))


@given(st.integers(0, 999), st.integers(1, 5))
def test_scores_are_ratios_of_scipys_t_densities(seed, count):
    rng = np.random.default_rng(seed)
    variances, (point, centre) = rng.uniform(0.1, 9, 3), rng.normal(0, 2, (2, 1, 3))
    scorer, between = Scorer(np.eye(3), np.zeros(3), variances), np.diag(variances)

    def density(x, shape, mean=0):
        return multivariate_t(np.zeros(len(shape)), shape, FREEDOM).logpdf(x - mean)

    total, pair = between + np.eye(3), np.c_[point, centre]
    together = density(pair, np.block([[total, between], [between, total]]))
    apart = density(pair, np.kron(np.eye(2), total))
    assert scorer.pair_scores(point, centre).item() == pytest.approx(together - apart)

    gain = between @ np.linalg.inv(between + np.eye(3) / count)
    known = density(point, total - gain @ between, centre @ gain)
    found = scorer.phone_scores(point, centre, np.array([count])).item()
    assert found == pytest.approx(known - density(point, total))


@pytest.mark.parametrize(
    ("ratio", "words"),
    [
        (1, "no support for either"),
        (1 / 1.9, "no support for either"),
        (2, "weak support for one chain rather than two"),
        (9.9, "weak support for one chain rather than two"),
        (10, "moderate support for one chain rather than two"),
        (1 / 100, "moderately strong support for two chains rather than one"),
        (5000, "strong support for one chain rather than two"),
        (1e5, "very strong support for one chain rather than two"),
        (1e-7, "extremely strong support for two chains rather than one"),
        (np.nan, ""),
    ],
)
def test_the_verbal_scale(ratio, words):
    assert verbal(np.log10(ratio)) == words and verbal(np.log10([ratio])) == [words]


def test_new_phones_under_the_same_conditions_get_their_ratios(lab, calibration):
    assert np.mean(calibration.objections(lab[1].take(lab[2] >= KNOWN)) == "") >= 0.975


@pytest.mark.parametrize(
    ("change", "reason"),
    [(change, NARROWER) for change in (narrow, poorly_narrow, interpolated, repeated)]
    + [(coarse, OTHER_DEPTH), (combed, OTHER_SOUND)],
)
@pytest.mark.parametrize("version", [1, 2])
def test_unlike_recordings_get_no_ratio(lab, calibration, change, reason, version):
    if version == 1:
        calibration = Calibration.load(FIXTURES / "format-1/calibration")
    changed = measured(map(change, lab[0][KNOWN * EACH :: 4]))
    found = calibration.objections(changed)
    assert np.mean(found == "") ** 2 < 0.1 and np.mean(found == f"{UNLIKE}: {reason}") > 0.6


@pytest.mark.parametrize("version", [1, 2])
def test_shared_noise_does_not_pass_for_one_phone(lab, calibration, version, tmp_path):
    folder = FIXTURES / "format-1/calibration"
    if version == 2:
        calibration.write(folder := tmp_path / "lab")
    sounds = {row: noisy(lab[0][row]) for row in range(0, PHONES * EACH, EACH)}
    asked = write_sounds(tmp_path / "asked", sounds)
    said = compare(asked, asked, make_config({"out": str(tmp_path / "out")}), folder, 1)
    pairs = rows(tmp_path / "out/comparisons.csv")
    assert f"withheld for {sum(not p['log10_lr'] for p in pairs)} pair(s)" in said
    pairs = [p for p in pairs if p["questioned"] != p["reference"]]
    assert np.mean([float(p["log10_lr"] or 0) >= 1 for p in pairs]) < 0.03
    assert all(p["note"] for p in pairs if not p["log10_lr"])
    assert any(p["note"] in (BOTH_NOISY, f"{UNLIKE}: {NOISIER}") for p in pairs)


def test_a_noisy_pair_within_the_range_supports_only_two_chains(lab, calibration):
    wide = replace(calibration.population, covariance=9 * calibration.population.covariance)
    lenient = replace(calibration, population=replace(wide, margin=np.inf))
    references, exhibits = (measured(map(noisy, lab[0][a : a + 10])) for a in (0, 10))
    assert (lenient.objections(exhibits) == "").all()
    logs, notes = lenient.against_handset(exhibits, references)
    assert np.isnan(logs).all() and set(notes) == {BOTH_NOISY}
    against, towards = lenient.pair_logs(np.array([-50, 50]), np.array(True))
    assert against < 0 and np.isnan(towards)


def test_a_noisy_laboratory_can_judge_noisy_recordings(lab):
    measures, phones, speakers = measured(map(noisy, lab[0][::2])), lab[2][::2], lab[3][::2]
    found = fit_calibration(measures, phones, speakers, 0).calibration
    assert not found.population.is_buried(measures).any()


def test_noisy_strangers_are_not_placed_with_a_phone_that_hisses(lab):
    sounds, _, phones, _ = lab
    old = [*(noisy(x, 18) for x in sounds[:EACH]), *sounds[EACH : 4 * EACH]]
    known = KnownPhones.learn(measured(old), phones[: 4 * EACH])
    strangers = measured(map(noisy, sounds[4 * EACH :: 4]))
    unchecked = known.chances(known.scorer.project(strangers)).max(axis=1)
    assert np.mean(known.assign(strangers)[0] >= 0) < 0.05 < np.mean(unchecked > 0.5)


@pytest.mark.parametrize("order", [1, -1])
def test_the_sample_rate_changes_no_placing_and_no_ratio(lab, resampled, order):
    (own, other), phones, speakers = (lab[1], resampled)[::order], lab[2], lab[3]
    old = np.arange(len(phones)) % EACH < 14
    known = KnownPhones.learn(own.take(old), phones[old])
    assert np.mean(known.assign(other.take(~old))[0] == phones[~old]) > 0.85
    found = fit_calibration(own.take(old), phones[old], speakers[old], 0).calibration
    references = own.take(phones == 0)
    logs = [found.against_handset(side.take(~old), references)[0] for side in (own, other)]
    assert np.isnan(logs[1]).mean() < 0.05 and np.nanmax(np.abs(logs[0] - logs[1])) < 0.2


def test_format_1_gives_no_ratio_across_sample_rates(lab, resampled):
    """Its scorer takes the band that resampling empties for a mark of the phone."""
    stored = Calibration.load(FIXTURES / "format-1/calibration")
    assert np.mean(stored.objections(resampled) == f"{UNLIKE}: {OTHER_RATE}") > 0.9
    emptied = Population.learn(resampled, lab[2], stored.population.bands)
    assert np.mean(emptied.mismatches(resampled) == "") > 0.95
    assert np.mean(emptied.mismatches(lab[1]) == OTHER_RATE) > 0.9


def test_without_a_calibration_the_sample_rate_changes_no_score(lab, tmp_path):
    one, same, other = (lab[0][i] for i in (-1, -2, -2 * EACH))
    asked = write_sounds(tmp_path / "asked", {"a": one}, 48000)
    known = write_sounds(tmp_path / "known", {"b": same, "c": other})
    write_sounds(known, {"d": same, "e": other}, 48000)
    compare(asked, known, make_config({"out": str(tmp_path / "out")}), None, 1)
    pairs = rows(tmp_path / "out/comparisons.csv")
    scores = [float(p["score"]) for p in pairs]
    assert scores[:2] == pytest.approx(scores[2:], abs=1) and not any(p["note"] for p in pairs)


@needs_data
def test_a_simulated_calibration_gives_real_recordings_no_ratio(calibration):
    """They are no outliers: only recordings at large explain them better."""
    files = sorted(DATA.glob("own-device/librispeech/*/*"))[::8]
    found = measured(soundfile.read(file)[0] for file in files)
    assert np.mean(calibration.objections(found) == "") < 0.25
    lenient = replace(calibration.population, margin=np.inf)
    assert np.mean(lenient.mismatches(found) == "") > 0.5


def test_a_narrowband_laboratory_can_judge_narrowband_recordings(lab):
    sounds, phones, speakers = lab[0][::2], lab[2][::2], lab[3][::2]
    measures, old = measured(map(narrow, sounds)), phones < KNOWN
    found = fit_calibration(measures.take(old), phones[old], speakers[old], 0).calibration
    assert np.mean(found.objections(measures.take(~old)) == "") > 0.9


def test_a_handsets_references_give_one_checked_ratio(lab, calibration):
    sounds, measures, phones, _ = lab
    first = KNOWN * EACH
    references, rest = sounds[first : first + 10], np.arange(first + 10, len(phones))
    logs, _ = calibration.against_handset(measures.take(rest), measured(references))
    assert np.nanmean(logs[phones[rest] == KNOWN]) > 0.5
    assert np.nanmean(logs[phones[rest] > KNOWN] < 0) > 0.9

    odd = list(map(narrow, references))
    mixed, _ = calibration.against_handset(measures.take(rest), measured(references + odd * 2))
    assert mixed == pytest.approx(logs, nan_ok=True)
    logs, notes = calibration.against_handset(measured([sounds[-1], odd[0]]), measured(odd))
    assert np.isnan(logs).all() and "references are unlike" in notes[0]
    assert notes[1] == f"{UNLIKE}: {NARROWER}"


def test_compare_withholds_with_a_note_and_states_the_propositions(lab, calibration, tmp_path):
    one, same, other = (lab[0][i] for i in (-1, -2, -2 * EACH))
    asked = write_sounds(tmp_path / "asked", {"a": one, "b": narrow(one), "c": one[:2000]})
    known = write_sounds(tmp_path / "known", {"d": same, "e": other, "f": coarse(same)})
    calibration.write(tmp_path / "lab")
    out = tmp_path / "out"
    said = compare(asked, known, make_config({"out": str(out)}), tmp_path / "lab", 1)
    pairs = rows(out / "comparisons.csv")
    assert "withheld for 7 pair(s)" in said
    assert [p["note"] for p in pairs] == [
        *["", "", f"{UNLIKE}: {OTHER_DEPTH}"],
        *[f"{UNLIKE}: {NARROWER}"] * 3,
        *[THIN] * 3,
    ]
    assert all(
        p["score"] and bool(p["log10_lr"]) == bool(p["verbal"]) != bool(p["note"]) for p in pairs
    )
    assert "for one chain" in pairs[0]["verbal"] and "for two chains" in pairs[1]["verbal"]
    withheld = column(out / "recordings.csv", "withheld")
    assert [path for path, why in withheld.items() if why] == ["b.wav", "c.wav", "f.wav"]
    assert all(text in (out / "report.html").read_text("utf-8") for text in PROPOSITIONS)


def test_without_a_calibration_a_shared_band_limit_does_not_rank_first(lab, tmp_path):
    one, same, other = (lab[0][i] for i in (-1, -2, -2 * EACH))
    asked = write_sounds(tmp_path / "asked", {"a": narrow(one)})
    known = write_sounds(tmp_path / "known", {"b": same, "c": narrow(other)})
    compare(asked, known, make_config({"out": str(tmp_path / "out")}), None, 1)
    match, stranger = rows(tmp_path / "out/comparisons.csv")
    assert float(match["score"]) > float(stranger["score"]) and match["note"] == NARROW


def test_a_model_of_few_phones_calls_strangers_unknown(lab):
    _, measures, phones, _ = lab
    old = (phones < 3) & (np.arange(len(phones)) % EACH < 12)
    found, _ = KnownPhones.learn(measures.take(old), phones[old]).assign(measures.take(~old))
    truth = phones[~old]
    assert np.mean(found[truth >= 3] < 0) > 0.95 and np.mean((found == truth)[truth < 3]) > 0.85


def test_assign_says_why_another_band_or_depth_is_not_placed(lab, tmp_path):
    """Not even where the model's clusters were given one of narrowband recordings."""
    sounds, _, phones, _ = lab
    old = [*sounds[1 : 3 * EACH], *map(narrow, sounds[3 * EACH : 7 * EACH : EACH])]
    known = KnownPhones.learn(measured(old), np.r_[phones[1 : 3 * EACH], [3] * 4])
    write_model(tmp_path / "model", DEVICES, known.stored())
    new = {"a": sounds[0], "b": narrow(sounds[-1]), "c": coarse(sounds[-1])}
    config = make_config({"out": str(tmp_path / "out")})
    assign(tmp_path / "model", [str(write_sounds(tmp_path / "new", new))], config, 1)
    placed = rows(tmp_path / "out/assigned.csv")
    assert [row["cluster"] for row in placed] == ["1", "", ""] and not placed[0]["note"]
    assert NARROWER in placed[1]["note"] and OTHER_DEPTH in placed[2]["note"]
