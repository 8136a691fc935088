"""Refit src/earmark/channel/odds.json on simulated phones.

    python scripts/fit_odds.py SPEECH_DIR MICROPHONES_DIR SCRATCH_DIR

Small labelled cases are drawn from the corpora below. The search runs on them, first guided by
the labels and then by the fit so far, so that it learns from the clusters it really meets.
"""

import json
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from earmark.files.audio.decode import decode
from earmark.files.audio.recordings import Reader
from earmark.files.inventory import path_of
from earmark.files.listing import list_files
from earmark.files.tables import read_table
from earmark.methods.channel import odds
from earmark.methods.channel.confidence import member_evidence
from earmark.methods.channel.count import at_given_count, at_own_count
from earmark.methods.channel.method import Corpus
from earmark.methods.channel.pairs import Judge
from earmark.methods.channel.spectra import Measures, measure, stack
from earmark.methods.channel.splits import try_splits
from earmark.methods.clustering.metrics import accuracy, contingency, matches
from earmark.simulate.conditions import Conditions
from earmark.simulate.speech import simulate

TEN = Conditions((96,) * 10, rooms=8, level_spread_db=6)
EIGHT = Conditions((96,) * 8, rooms=12, level_spread_db=6)
FEW_ROOMS = Conditions((120,) * 6, level_spread_db=3)  # a room's share of a phone is a large group
CORPORA = [  # conditions, and whether the phones have measured microphones
    (TEN, True),
    (TEN, False),
    (replace(TEN, twins=True, rooms=1), True),
    (replace(TEN, processed=1), True),
    (replace(TEN, clips=(240,) * 5, rooms=1, level_spread_db=2), True),
    (replace(TEN, clips=(48,) * 12, codec="mixed", processed=0.3, seconds=(1, 10)), False),
    (replace(TEN, twins=True, rooms=3), False),
    (replace(TEN, clips=(240,) * 5, rooms=3, noise_db=-6), True),
    (replace(EIGHT, twins=True, rooms=1), True),
    (replace(EIGHT, twins=True, rooms=1, noise_db=-8), True),
    (EIGHT, True),
    (replace(EIGHT, processed=1), True),
    (replace(EIGHT, clips=(200,) * 4, rooms=1, level_spread_db=1, noise_db=-4), True),
    (replace(EIGHT, clips=(72,) * 8, codec="opus"), True),
    (replace(EIGHT, twins=True, rooms=1, noise_db=-4), False),
    (replace(EIGHT, clips=(150,) * 6, rooms=4, noise_db=4), True),
    (replace(EIGHT, twins=True, rooms=1, level_db=-38, noise_db=-10), True),
    (replace(EIGHT, twins=True, rooms=1, level_db=-42, noise_db=-14), True),
    (replace(EIGHT, clips=(60,) * 8, codec="gsm", seconds=(1, 6)), False),
    *((replace(FEW_ROOMS, rooms=2 + n % 3, noise_db=n - 2), True) for n in range(7)),
    (None, False),  # the speech as it is, with each speaker's own real microphone and room
]
FIRST_SEED, ANCHORS = 100, 2000
GIVEN_COUNT = ("margin", "misfit", "phone misfit", "size", "disagreement", "data")
Example = tuple[dict[str, float], bool, float]  # evidence, truth, weight


def prepare(speech: Path, microphones: Path, scratch: Path, number: int) -> Path:
    stored, folder = scratch / f"{number}.npz", scratch / f"corpus{number}"
    conditions, measured = CORPORA[number]
    if not stored.exists() and conditions is None:
        reader = Reader(str(speech), list_files(speech), seconds=3)
        found = stack([measure(samples) for samples in reader])
        users = [path_of(key).partition("/")[0] for key in reader.keys]
        np.savez(stored, **found._asdict(), device=users, speaker=[0] * len(users))
    elif not stored.exists():
        simulate(speech, folder, conditions, FIRST_SEED + number, microphones if measured else None)
        rows = [row for _, row in read_table(folder / "labels.csv", ["path"])]
        found = stack([measure(decode(folder / "audio" / row["path"])) for row in rows])
        labels = {name: [row[name] for row in rows] for name in ("device", "speaker")}
        np.savez(stored, **found._asdict(), **labels)
    return stored


@cache
def read(path: Path) -> tuple[Measures, np.ndarray, np.ndarray]:
    with np.load(path) as file:
        codes = (np.unique(file[name], return_inverse=True)[1] for name in ("device", "speaker"))
        return Measures(*(file[name] for name in Measures._fields)), *codes


def draw_case(rng: np.random.Generator, path: Path) -> tuple[Measures, np.ndarray]:
    """Few or many phones, of even or uneven use, with all voices or a few; some made more alike."""
    measures, device, speaker = read(path)
    phones, voices = rng.permutation(device.max() + 1), speaker.max() + 1
    count, style = rng.choice([1, 1, 1, 1, 2, 3, 5, 8, 12]), rng.choice(3, p=[0.65, 0.15, 0.2])
    count = count if voices > 1 else rng.choice([4, 8, 16, 24])
    most, is_even = (
        rng.choice([6, 15, 40, 100, 240], p=[0.1, 0.1, 0.2, 0.3, 0.3]),
        rng.random() < 0.5,
    )
    least = 4
    if rng.random() < 0.45:  # many phones with hardly any recordings each, or a handful in all
        count, most, least = rng.choice([1, 1, 2, 3, 6, 12, 24]), rng.choice([1, 2, 3, 5, 8, 30]), 1
        is_even &= most < 30
    shared, rows = rng.permutation(voices)[: rng.integers(2, 12)], []
    for phone in phones[:count]:
        users = [np.arange(voices), shared, rng.permutation(voices)[: rng.integers(1, 5)]][style]
        size = most if is_even else max(int(most * np.exp(rng.uniform(-2.7, 0))), least)
        rows += list(
            rng.permutation(np.flatnonzero((device == phone) & np.isin(speaker, users)))[:size]
        )
    strays = phones[count:][: rng.integers(3) * (len(rows) > 30)]
    rows += [rng.choice(np.flatnonzero(device == phone)) for phone in strays]
    case, truth = measures.take(np.array(rows)), device[rows]
    centres = np.array(
        [measures.spectra[device == phone].mean(axis=0) for phone in range(len(phones))]
    )
    likeness = rng.choice([0, 0, 0.3, 0.5, 0.65]) * (not len(strays) and voices > 1)
    return case._replace(
        spectra=case.spectra - likeness * (centres - centres[phones[0]])[truth]
    ), truth


class Pupil(Judge):
    """A judge that keeps the closest pairs it is shown, with the right answers."""

    def __init__(self, judge: Judge, truth: np.ndarray) -> None:
        vars(self).update(vars(judge))
        self.truth, self.examples = truth, []

    def odds(self, fit):
        evidence, shares = (
            self.evidence(fit),
            contingency(fit.clusters, self.truth) / fit.sizes[:, None],
        )
        same = np.equal.outer(*[shares.argmax(axis=1)] * 2)
        if "same_phone" in odds.ODDS:
            found = nearness = super().odds(fit)
        else:
            nearness = -evidence["true gap"] - evidence["smaller size"] - 99 * np.eye(len(same))
            found = np.where(same & ~np.eye(len(same), dtype=bool), 30 + nearness, -np.inf)
        is_pure, count = shares.max(axis=1) > 0.7, len(same)
        pairs = {(min(i, j), max(i, j)) for i in range(count) for j in np.argsort(-nearness[i])[:2]}
        for i, j in sorted(pairs):
            if i != j and is_pure[i] and is_pure[j] and (count < 20 or (i + j) % 4 == 0):
                values = {name: float(x[i, j] if x.ndim else x) for name, x in evidence.items()}
                # The last decisions, and those on large clusters, matter most.
                weight = min(fit.sizes[[i, j]].min(), 100) ** 0.7 / min(count, 20)
                self.examples.append(
                    (values, same[i, j], weight * (4 if count <= shares.shape[1] + 2 else 1))
                )
        return found


def run_case(paths: list[Path], fitted: dict, seed: int) -> tuple[dict[str, list[Example]], float]:
    odds.ODDS.clear()
    odds.ODDS.update(fitted)
    rng, truth = np.random.default_rng(seed), []
    while len(truth) < 2:
        case, truth = draw_case(rng, paths[rng.integers(len(paths))])
    corpus = Corpus(case)
    if len(corpus.rows) < 2:
        return run_case(paths, fitted, seed + 10**6)
    judge, truth = corpus.judge, truth[corpus.rows]
    corpus.judge = pupil = Pupil(judge, truth)
    groupings = corpus.search(ANCHORS, seed)
    found = {"same_phone": list(pupil.examples)}
    best = at_own_count(corpus.cloud, judge if fitted else pupil, groupings)
    if fitted:
        given = at_given_count(
            corpus.cloud, judge, groupings, max(int((np.bincount(truth) > 1).sum()), 1), seed
        )
        for name, (fit, others) in {
            "member": (best, groupings),
            "member_given_count": given,
        }.items():
            evidence, right = (
                member_evidence(judge, fit, others, try_splits(corpus.cloud, judge, fit)[0]),
                matches(truth, fit.clusters) & (np.bincount(truth)[truth] > 1),
            )
            names = evidence if name == "member" else GIVEN_COUNT
            rows = np.flatnonzero(fit.sizes[fit.clusters] > 1)
            found[name] = [
                ({n: evidence[n][i] for n in names}, right[i], len(truth) ** -0.5) for i in rows
            ]
    return found, accuracy(truth, best.clusters)


def fit_odds(examples: list[Example], units: int, count: int = 1) -> odds.Odds:
    """Half a logistic regression and, if there are `units`, half the mean of `count` networks."""
    evidence, truth, weights = zip(*examples, strict=True)
    table, weights = np.array([list(row.values()) for row in evidence]), weights / np.mean(weights)
    mean, spread = table.mean(axis=0), table.std(axis=0)
    table = (table - mean) / spread
    line = LogisticRegression(C=0.1, solver="newton-cholesky").fit(table, truth, weights)
    matrix, biases, outer = line.coef_.T, line.intercept_, np.zeros(0)
    if units:
        net = MLPClassifier((units,), "tanh", solver="lbfgs", alpha=10, max_iter=150)
        with warnings.catch_warnings(action="ignore"):
            nets = [
                clone(net).set_params(random_state=n).fit(table.astype(np.float32), truth, weights)
                for n in range(count)
            ]
        matrix = np.hstack([matrix / 2, *(net.coefs_[0] for net in nets)])
        outer = np.concatenate([net.coefs_[1][:, 0] for net in nets]) / (2 * count)
        first = (biases + np.mean([net.intercepts_[1] for net in nets])) / 2
        biases = np.concatenate([first, *(net.intercepts_[0] for net in nets)])
    matrix = (matrix / spread[:, None]).round(4)
    rows = dict(zip(evidence[0], matrix.tolist(), strict=True))
    return odds.Odds(
        rows, (biases - mean @ matrix).round(4).tolist(), outer.astype(float).round(4).tolist()
    )


def main(speech: Path, microphones: Path, scratch: Path) -> None:
    fitted, pairs, first = {}, [], 0
    with ProcessPoolExecutor() as pool:
        paths = list(pool.map(partial(prepare, speech, microphones, scratch), range(len(CORPORA))))
        for cases, is_last in ((80, False), (250, False), (520, True)):
            results = list(
                pool.map(partial(run_case, paths, fitted), range(first, first := first + cases))
            )
            print(
                f"{cases} cases: mean ACC {100 * np.mean([score for _, score in results]):.1f}",
                flush=True,
            )
            met = {name: [x for found, _ in results for x in found[name]] for name in results[0][0]}
            pairs += met.pop("same_phone")
            if is_last:
                fitted |= {
                    name: fit_odds(examples, 4 * (name == "member"))
                    for name, examples in met.items()
                }
            fitted["same_phone"] = fit_odds(pairs, 8, 4 if is_last else 1)
    lines = [f' "{name}": {json.dumps(vars(one))}' for name, one in fitted.items()]
    odds.FILE.write_text("{\n" + ",\n".join(lines).replace('], "', '],\n  "') + "\n}\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
