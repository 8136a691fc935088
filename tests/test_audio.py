import io
import struct

import av
import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from earmark.files.audio.decode import decode
from earmark.files.audio.recordings import Reader
from earmark.files.audio.samples import Unusable
from earmark.files.listing import list_files

from support import DATA, needs_data, rows, speech

SOUND = speech(4)


def by_soundfile(samples=SOUND, rate=16000, kind="WAV", subtype=None):
    soundfile.write(file := io.BytesIO(), samples, rate, subtype, format=kind)
    return file.getvalue()


def by_av(container, codec, rate=16000, layout="mono", tracks=1, video=False, title="x"):
    file, samples = io.BytesIO(), (soxr.resample(SOUND, 16000, rate) * 32767).astype(np.int16)
    with av.open(file, "w", container) as output:
        output.metadata["title"] = title
        picture = output.add_stream("mpeg4", 1, width=32, height=32) if video else None
        streams = [output.add_stream(codec, rate, layout=layout) for _ in range(tracks)]
        if picture:
            output.mux(picture.encode(av.VideoFrame(32, 32, "yuv420p")) + picture.encode())
        for stream in streams:
            frame = av.AudioFrame.from_ndarray(
                np.repeat(samples, 1 + (layout == "stereo"))[None], "s16", layout
            )
            frame.sample_rate, frame.pts = rate, 0
            output.mux(stream.encode(frame) + stream.encode())
    return file.getvalue()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def read(data, name="x"):
        (path := tmp_path_factory.mktemp("audio") / name).write_bytes(data)
        return decode(path)

    return read


def stereo(left, right):
    return by_soundfile(np.column_stack([SOUND * left, SOUND * right]))


def with_length(size):
    data = by_soundfile()
    return data[:40] + struct.pack("<I", size) + data[44:]


EXACT = {
    "flac": lambda: by_soundfile(kind="FLAC"),
    "24-bit": lambda: by_soundfile(subtype="PCM_24"),
    "float": lambda: by_soundfile(subtype="FLOAT"),
    "sphere.WAV": lambda: by_soundfile(kind="NIST"),
    "dual mono": lambda: stereo(1, 1),
    "dead channel": lambda: stereo(0, 1),
    "inverted channel": lambda: stereo(1, -1),
    "length of zero": lambda: with_length(0),
    "length too short": lambda: with_length(1000),
    "length unknown": lambda: with_length(2**32 - 1),
    "packed stereo.mkv": lambda: by_av("matroska", "pcm_s16le", layout="stereo"),
    "planar stereo.m4a": lambda: by_av("ipod", "alac", layout="stereo"),
    "bad second track.mkv": lambda: b"A_QQQ/INT/LIT".join(
        by_av("matroska", "pcm_s16le", tracks=2).rsplit(b"A_PCM/INT/LIT", 1)
    ),
    "bad first track.mkv": lambda: by_av("matroska", "pcm_s16le", tracks=2).replace(
        b"A_PCM", b"A_QQQ", 1
    ),
    "latin-1 tag.mkv": lambda: by_av("matroska", "flac", title="caf??").replace(
        b"caf??", b"caf\xe9\xff"
    ),
}
LOSSY = {
    "mp3.mpeg": lambda: by_soundfile(kind="MP3"),
    "vorbis.oga": lambda: by_soundfile(kind="OGG"),
    "opus.webm": lambda: by_av("webm", "libopus", 48000),
    "aac.m4a": lambda: by_av("ipod", "aac", 44100),
    "video.mp4": lambda: by_av("mp4", "aac", video=True),
    "48 kHz.txt": lambda: by_soundfile(soxr.resample(SOUND, 16000, 48000), 48000),
}


@pytest.mark.parametrize("name", EXACT)
def test_lossless_forms_give_the_same_samples(read, name):
    np.testing.assert_allclose(read(EXACT[name](), name)[:], SOUND, atol=1e-4)


@pytest.mark.parametrize("name", LOSSY)
def test_lossy_forms_keep_length_and_level(read, name):
    audio = read(LOSSY[name](), name)
    assert len(audio) / 16000 == pytest.approx(4, abs=0.1) == audio.seconds
    assert audio[:].std() == pytest.approx(SOUND.std(), rel=0.1) and not audio.notes


@pytest.mark.parametrize("kind", ["MP3", "OGG"])
def test_files_of_different_rates_one_after_another(read, kind):
    audio = read(
        by_soundfile(kind=kind) + by_soundfile(soxr.resample(SOUND, 16000, 44100), 44100, kind)
    )
    assert len(audio) / 16000 == pytest.approx(8, abs=0.3)


@pytest.mark.parametrize("kind", ["WAV", "FLAC", "MP3", "OGG", "NIST"])
def test_a_cut_off_file_gives_what_is_there_and_says_so(read, kind):
    data = by_soundfile(kind=kind)
    audio = read(data[: len(data) * 3 // 4])
    assert 1 < audio.seconds < 3.3 and audio.notes[0].startswith("damaged")


def test_nan_does_not_spread(read):
    samples = soxr.resample(SOUND, 16000, 48000)
    samples[[100, 5000]] = np.nan, np.inf
    audio = read(by_soundfile(samples, 48000, subtype="FLOAT"))
    np.testing.assert_allclose(
        audio[4000:],
        read(by_soundfile(soxr.resample(SOUND, 16000, 48000), 48000, subtype="FLOAT"))[4000:],
        atol=1e-6,
    )
    assert np.isfinite(audio[:]).all() and "NaN" in audio.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile real.wav\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nreal.wav\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("end", [b"", b"\0\1"])
def test_a_playlist_pulls_in_no_other_file(tmp_path, monkeypatch, text, end):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "real.wav").write_bytes(by_soundfile())
    (tmp_path / "list.m3u8").write_bytes(text.encode() + end)
    with pytest.raises(Unusable, match="not audio"):
        decode(tmp_path / "list.m3u8")


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: by_soundfile(rate=1000), "sample rate of 1000 Hz"),
        (lambda: by_soundfile(np.zeros((9, 100))), "100 channels"),
        (
            lambda: (flac := by_soundfile(kind="FLAC"))[:22] + b"\xf0" + flac[23:],
            "longer than the limit",
        ),
    ],
)
def test_past_a_limit_is_refused_from_the_header(read, make, reason):
    with pytest.raises(Unusable, match=reason):
        read(make())


SEEDS = [
    by_soundfile(SOUND[:8000], kind=kind) for kind in ("WAV", "FLAC", "OGG", "MP3", "NIST", "AIFF")
]


@given(
    st.sampled_from(SEEDS),
    st.dictionaries(st.integers(0, 200), st.integers(0, 255), max_size=5),
    st.integers(1, 9000),
)
def test_a_damaged_file_decodes_or_is_unusable(read, data, changes, length):
    try:
        audio = read(bytes(changes.get(i, byte) for i, byte in enumerate(data[:length])))
    except Unusable as error:
        assert str(error)
    else:
        assert np.isfinite(audio[:]).all()


@needs_data
def test_other_projects_files_read_to_their_length():
    reader = Reader(str(DATA / "formats"), list_files(DATA / "formats"))
    list(reader)
    found = {row["path"]: row for row in reader.rows}
    for row in rows(DATA / "formats.csv"):
        if float(row["seconds"] or 0):
            assert found[row["path"]]["seconds"] == pytest.approx(float(row["seconds"]), abs=0.1), (
                row["path"]
            )
        else:
            assert found[row["path"]]["status"] == "skipped"
    assert "SILK" in found["silk__hao.amr"]["reason"]
