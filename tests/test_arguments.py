import numpy as np
import pandas as pd
import pytest
import soundfile

from earmark import (
    ChannelClusterer,
    EarmarkError,
    HybridClusterer,
    VoiceClusterer,
    cluster_devices,
    group_voices,
)

from support import speech

TABLE = np.random.default_rng(0).normal(size=(8, 5)) + np.repeat([0, 20], 4)[:, None]


@pytest.mark.parametrize("count", [0, -1, 1.5])
@pytest.mark.parametrize("kind", [ChannelClusterer, HybridClusterer, VoiceClusterer])
def test_a_count_below_one_is_an_error(kind, count):
    with pytest.raises(EarmarkError, match="n_clusters"):
        kind(count).fit(TABLE)


@pytest.mark.parametrize(
    "estimator", [VoiceClusterer(2), HybridClusterer(2, neighbours=2, random_state=None)]
)
def test_a_data_frame_has_an_item_in_each_row(estimator):
    labels = estimator.fit_predict(pd.DataFrame(TABLE, columns=list("abcde")))
    assert (labels == labels[0]).tolist() == [True] * 4 + [False] * 4


def test_files_cluster_as_their_samples_do(tmp_path):
    sounds, paths = [speech(1.5, n) for n in range(6)], [tmp_path / f"{n}.wav" for n in range(6)]
    for path, sound in zip(paths, sounds, strict=True):
        soundfile.write(path, sound, 16000, "FLOAT")
    np.testing.assert_array_equal(
        ChannelClusterer(2).fit(paths).confidence_, ChannelClusterer(2).fit(sounds).confidence_
    )
    assert len(ChannelClusterer(2, random_state=None).fit_predict(list(map(str, paths)))) == 6
    with pytest.raises(EarmarkError, match=r"lost\.wav: unreadable"):
        ChannelClusterer().fit([tmp_path / "lost.wav"])


def test_a_data_frame_keeps_its_ids_and_says_what_is_left_out(tmp_path):
    table = pd.DataFrame(TABLE, index=list("abcdefgh")).assign(weight=np.arange(8) / 3)
    table.loc["a", 4] = np.nan
    found = group_voices(table, 2, out=tmp_path, cores=1, config={"classifiers.folds": 2})
    assert list(found.groupby("group")["id"].sum().sort_values()) == ["abcd", "efgh"]
    assert "'weight' is left out" in (tmp_path / "voices/summary.txt").read_text()


def test_a_list_of_paths_is_all_that_is_read(tmp_path):
    paths = [tmp_path / f"{n}.wav" for n in range(6)]
    for number, path in enumerate(paths):
        soundfile.write(path, speech(1.5, number), 16000)
    names = [path.name for path in paths[1:]]
    assert sorted(cluster_devices(paths[1:], cores=1)["path"]) == names
    assert sorted(group_voices(paths[1:], 2, cores=1)["id"]) == names
    with pytest.raises(EarmarkError, match="devices"):
        cluster_devices(paths, 0)
