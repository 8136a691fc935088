import numpy as np
import pandas as pd
import pytest
import soundfile

from earmark import ChannelClusterer, EarmarkError, HybridClusterer, VoiceClusterer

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
