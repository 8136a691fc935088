import numpy as np
import pytest
import soundfile

import earmark as api
from earmark import EarmarkError
from earmark.casework.assign import assign
from earmark.casework.compare import compare
from earmark.config.load import make_config
from earmark.files.onnx_model import find_model, load_model
from earmark.methods.clustering.metrics import accuracy
from earmark.methods.frontend.fbank import fbank
from earmark.simulate.conditions import Conditions
from earmark.simulate.corpus import write_corpus
from earmark.simulate.demo import synthetic_speakers

from support import ROOT, column, earmark, rows

FUNCTION = {"features.mine.function": f"{ROOT}/examples/band_levels.py:band_levels"}
NOISE = np.random.default_rng(0).normal(0, 0.1, 8000).astype(np.float32)


def write_onnx(path, shape, axis):
    """A model whose embedding is the highest input along `axis`."""
    onnx = pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")
    make, real = onnx.helper, onnx.TensorProto.FLOAT
    graph = make.make_graph(
        [make.make_node("ReduceMax", ["feats"], ["embs"], axes=[axis], keepdims=0)],
        "tiny",
        [make.make_tensor_value_info("feats", real, shape)],
        [make.make_tensor_value_info("embs", real, None)],
    )
    path.parent.mkdir(exist_ok=True)
    onnx.save(make.make_model(graph, opset_imports=[make.make_opsetid("", 13)], ir_version=8), path)
    return path


def settings(out, *more):
    return make_config({"out": str(out)}, *more)


@pytest.mark.parametrize(
    ("shape", "axis"), [(["B", "T", 40], 1), ([1, 40, "T"], 2), (["B", "T"], 1)]
)
def test_an_onnx_model_gets_what_its_shape_asks_for(tmp_path, shape, axis):
    write_onnx(tmp_path / "model.onnx", shape, axis)
    bands = fbank(NOISE, 40)
    expected = (bands - bands.mean(axis=0)).max(axis=0) if 40 in shape else NOISE.max()
    np.testing.assert_allclose(load_model(find_model(str(tmp_path)))(NOISE), expected, rtol=1e-5)


def test_the_bands_are_kaldis():
    kaldi = pytest.importorskip("kaldi_native_fbank")
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type = 0, "hamming"
    options.mel_opts.num_bins = 80
    online = kaldi.OnlineFbank(options)
    online.accept_waveform(16000, (NOISE * 2**15).tolist())
    expected = [online.get_frame(n) for n in range(online.num_frames_ready)]
    np.testing.assert_allclose(fbank(NOISE, 80), expected, atol=2e-3)


def test_a_model_comes_from_the_hub_and_a_bad_one_is_refused(tmp_path, monkeypatch):
    hub, model = (
        pytest.importorskip("huggingface_hub"),
        write_onnx(tmp_path / "a.onnx", [1, 400], 1),
    )
    stock = {("lab/voices", "onnx/a.onnx", "v2"): model}
    monkeypatch.setattr(hub, "list_repo_files", lambda name, revision: ["README.md", "onnx/a.onnx"])
    monkeypatch.setattr(hub, "hf_hub_download", lambda *names, revision: stock[*names, revision])
    assert find_model("hf:lab/voices@v2") == find_model("hf:lab/voices/onnx/a.onnx@v2") == model
    (tmp_path / "b.onnx").write_text("no model")
    for attempt, message in [
        (lambda: find_model("hf:lab/other"), "could not be fetched"),
        (lambda: find_model(str(tmp_path)), "several ONNX models"),
        (lambda: load_model(model), "one input of any length"),
        (lambda: load_model(tmp_path / "b.onnx"), "no usable ONNX model"),
    ]:
        with pytest.raises(EarmarkError, match=message):
            attempt()


def test_voices_and_assign_follow_a_table_of_vectors(corpus, tmp_path):
    """The vectors follow the phone, as Earmark's own voiceprint does not."""
    truth, rng = column(corpus / "labels.csv", "device"), np.random.default_rng(0)
    centres = {device: rng.normal(0, 3, 12) for device in sorted(set(truth.values()))}
    lines = [[path, *map(str, rng.normal(centres[device]))] for path, device in truth.items()]
    table = tmp_path / "vectors.csv"
    table.write_text("\n".join(map(",".join, [["path", *"abcdefghijkl"], *lines])))
    own = {"features.mine.vectors": str(table), "method": "mine"}
    found = api.group_voices(corpus / "audio", config=own, out=tmp_path / "out").dropna()
    assert len(found) > 30 and accuracy(found["id"].map(truth), found["group"]) == 1
    with pytest.raises(EarmarkError, match="made with your feature 'mine'"):
        assign(tmp_path / "out", [str(corpus / "audio")], settings(tmp_path / "a"), 1)
    assign(tmp_path / "out", [str(corpus / "audio")], settings(tmp_path / "a", own), 1)
    named = column(tmp_path / "a/assigned.csv", "cluster")
    assert found["id"].map(named).tolist() == found["group"].astype(str).tolist()


def test_voices_runs_an_onnx_model(corpus, tmp_path):
    write_onnx(tmp_path / "model/tiny.onnx", ["B", "T", 23], 1)
    own = {"features.tiny.onnx": str(tmp_path / "model"), "voices.embedding": "tiny"}
    api.group_voices(corpus / "audio", 3, config=own, out=tmp_path / "out")
    assert np.load(tmp_path / "out/voices/model/arrays.npz")["frames"].shape == (36, 23)


def test_calibrate_and_compare_use_a_function(tmp_path):
    write_corpus(made := tmp_path / "made", synthetic_speakers(8), Conditions((8,) * 6, 1), seed=1)
    (setting,) = (f"{key}={value}" for key, value in FUNCTION.items())
    words = "--labels", made / "labels.csv", "--set", setting, "--method", "mine"
    assert "your feature 'mine'" in earmark(
        "calibrate", made / "audio", *words, "-o", tmp_path / "c"
    )
    audio, truth = made / "audio", column(made / "labels.csv", "device")
    compare(audio, audio, settings(tmp_path / "out", FUNCTION), tmp_path / "c", 1)
    logs = {True: [], False: []}
    for row in rows(tmp_path / "out/comparisons.csv"):
        if row["questioned"] != row["reference"]:
            logs[truth[row["questioned"]] == truth[row["reference"]]].append(float(row["log10_lr"]))
    assert np.median(logs[True]) > 0 > np.median(logs[False])
    (tmp_path / "other.py").write_text("def level(samples, rate):\n    return [1, samples.std()]\n")
    other = {"features.mine.function": f"{tmp_path}/other.py:level", "method": "mine"}
    old = ROOT / "tests/fixtures/format-1/calibration"
    for config, calibration, message in [
        ({}, tmp_path / "c", "Give it again"),
        (other, tmp_path / "c", "is not the one"),
        (other, old, "is for the channel method"),
    ]:
        with pytest.raises(EarmarkError, match=message):
            compare(audio, audio, settings(tmp_path / "out", config), calibration, 1)
    soundfile.write(tmp_path / "a.wav", NOISE * 5, 16000)
    soundfile.write(tmp_path / "b.wav", NOISE, 16000)
    compare(tmp_path / "a.wav", tmp_path / "b.wav", settings(tmp_path / "plain", other), None, 1)
    cosine = np.cos(np.arctan(5 * NOISE.clip(-0.2, 0.2).std()) - np.arctan(NOISE.std()))
    (pair,) = rows(tmp_path / "plain/comparisons.csv")
    assert float(pair["score"]) == pytest.approx(10 * np.arctanh(cosine), abs=0.05)
