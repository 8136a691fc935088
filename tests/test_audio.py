import io
import struct

import av
import numpy as np
import pysilk
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from earmark.files.audio.decode import decode
from earmark.files.audio.recordings import Reader
from earmark.files.audio.samples import Unusable
from earmark.files.listing import list_files

from support import DATA, ROOT, needs_data, rows, speech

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
    "64-bit integers": lambda: by_av("wav", "pcm_s64le"),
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


@pytest.mark.parametrize(("layout", "channels"), [("5.1", 6), ("hexadecagonal", 16)])
def test_many_planes_of_samples(read, layout, channels):
    file, samples = io.BytesIO(), (SOUND * 32767).astype(np.int16)
    with av.open(file, "w", "matroska") as output:
        stream = output.add_stream("wavpack", 16000, layout=layout, format="s16p")
        frame = av.AudioFrame.from_ndarray(np.repeat(samples, channels)[None], "s16", layout)
        frame.sample_rate, frame.pts = 16000, 0
        output.mux(stream.encode(frame) + stream.encode())
    audio = read(file.getvalue())
    assert audio.channels == channels
    np.testing.assert_allclose(audio[:], samples / 32768, atol=1e-6)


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


class Pipe:
    """A muxer cannot go back to fill in a length."""

    def __init__(self):
        self.file = io.BytesIO()
        self.write, self.getvalue = self.file.write, self.file.getvalue


def muxed(name, start=0, piped=False, tags=None):
    container, codec, options = CONTAINERS[name]
    rate, file = 48000 if codec == "libopus" else 16000, Pipe() if piped else io.BytesIO()
    samples = (soxr.resample(SOUND, 16000, rate) * 32767).astype(np.int16)
    with av.open(file, "w", container, options=options) as output:
        output.metadata.update(tags or {})
        stream = output.add_stream(codec, rate, layout="mono")
        for at in range(0, len(samples), rate // 10):
            frame = av.AudioFrame.from_ndarray(samples[None, at : at + rate // 10], "s16", "mono")
            frame.sample_rate, frame.pts = rate, start * rate + at
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return file.getvalue()


CONTAINERS = {
    "wav": ("wav", "pcm_s16le", {}),
    "rf64": ("wav", "pcm_s16le", {"rf64": "always"}),
    "w64": ("w64", "pcm_s16le", {}),
    "aiff": ("aiff", "pcm_s16be", {}),
    "au": ("au", "pcm_s16be", {}),
    "caf": ("caf", "pcm_s16le", {}),
    "avi": ("avi", "pcm_s16le", {}),
    "flac": ("flac", "flac", {}),
    "opus": ("ogg", "libopus", {}),
    "oga": ("ogg", "flac", {}),
    "webm": ("webm", "libopus", {}),
    "mp4": ("mp4", "aac", {"movflags": "empty_moov+use_metadata_tags", "frag_duration": "500000"}),
    "flv": ("flv", "aac", {}),
    "aac": ("adts", "aac", {}),
    "mp3": ("mp3", "libmp3lame", {}),
    "bare mp3": ("mp3", "libmp3lame", {"write_xing": "0", "id3v2_version": "0"}),
}


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("name", CONTAINERS)
def test_each_container_whole_joined_and_cut(read, name, piped):
    data = muxed(name, piped=piped)
    whole, joined, cut = read(data), read(data * 3), read(data[: len(data) * 3 // 4 + 1])
    assert whole.seconds == pytest.approx(4, abs=0.15)
    assert all("too short a length" in note and piped for note in whole.notes)
    assert joined.seconds == pytest.approx(3 * whole.seconds, abs=0.001)
    assert all(note in whole.notes or note.startswith("joined: 3") for note in joined.notes)
    if CONTAINERS[name][1].startswith("pcm"):
        np.testing.assert_allclose(joined[:], np.tile(SOUND, 3), atol=1e-4)
    assert 1.5 < cut.seconds < 3.4
    if not (piped and CONTAINERS[name][1].startswith("pcm")):  # where nothing could show a cut
        assert cut.notes[0].startswith("damaged")


@pytest.mark.parametrize("start", [100, 50_000])
@pytest.mark.parametrize("name", ["opus", "oga", "webm", "mp4", "flv"])
def test_a_stream_that_starts_late_is_whole(read, name, start):
    audio = read(muxed(name, start))
    assert audio.seconds == pytest.approx(4, abs=0.15) and not audio.notes


def test_a_cut_shows_in_stereo_sphere_and_behind_a_long_tag(read):
    sphere = by_soundfile(np.column_stack([SOUND, SOUND]), kind="NIST")
    mp3 = muxed("mp3", tags={"comment": "x" * 16000})
    frames = [p.pos for p in av.open(io.BytesIO(mp3)).demux() if p.size]
    for data in (sphere[: len(sphere) * 5 // 8], mp3[: frames[len(frames) // 2]]):
        assert read(data).notes[0].startswith("damaged")


def test_chunks_behind_the_samples_are_no_sound(read):
    audio = read(by_soundfile() + b"LIST" + struct.pack("<I", 20000) + b"\1" * 20000)
    assert audio.seconds == 4 and not audio.notes


@pytest.mark.parametrize("tencent", [True, False])
def test_silk(read, tencent):
    pcm = io.BytesIO((SOUND * 32767).astype(np.int16).tobytes())
    pysilk.encode(pcm, file := io.BytesIO(), 16000, 24000, tencent=tencent)
    audio, cut = read(file.getvalue()), read(file.getvalue()[:-7])
    assert audio.seconds == 4 and not audio.notes and likeness(audio, SOUND) > 0.7
    assert 3.9 < cut.seconds < 4 and cut.notes[0].startswith("damaged")


def test_silk_with_several_frames_in_a_packet():
    audio = decode(ROOT / "tests/fixtures/silk/60-ms-packets.silk")
    assert audio.seconds == 1.2 and likeness(audio, speech(1.2)) > 0.7


def likeness(audio, sound):
    return np.correlate(audio[:], sound[:-400], "valid").max() / (sound @ sound)


def test_a_file_says_what_made_it(read):
    tags = {"com.apple.quicktime.make": "Apple", "com.apple.quicktime.model": "iPhone 12"}
    found = read(muxed("mp4", tags=tags)).metadata
    assert (found["container"], found["make"], found["model"]) == ("mp4", "Apple", "iPhone 12")
    assert read(muxed("webm")).metadata["container"] == "webm"
    assert "libsndfile" in read(by_soundfile(kind="OGG")).metadata["encoder"]


def test_no_fault_in_a_decoder_ends_the_run(tmp_path, monkeypatch):
    (tmp_path / "a.webm").write_bytes(muxed("webm"))
    (tmp_path / "b.wav").write_bytes(by_soundfile())
    monkeypatch.setattr(av, "open", lambda: None)
    reader = Reader(str(tmp_path), list_files(tmp_path))
    assert len(list(reader)) == 1 and "TypeError" in reader.rows[0]["reason"]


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
] + [muxed(name)[:9000] for name in ("rf64", "w64", "au", "caf", "opus", "webm", "mp4")]


@given(
    st.sampled_from(SEEDS),
    st.dictionaries(st.integers(0, 200), st.integers(0, 255), max_size=5),
    st.integers(1, 9000),
)
def test_a_damaged_file_decodes_or_is_unusable(read, data, changes, length):
    try:
        audio = read(bytes(changes.get(i, byte) for i, byte in enumerate(data[:length])))
    except Unusable as error:
        assert str(error) and error.__cause__ is None  # foreseen, and not merely caught
    else:
        assert np.isfinite(audio[:]).all()


@needs_data
def test_other_projects_files_read_to_their_length():
    reader = Reader(str(DATA / "formats"), list_files(DATA / "formats"))
    list(reader)
    found = {row["path"]: row for row in reader.rows}
    damaged = [path for path, row in found.items() if "damaged" in row["reason"]]
    assert damaged == ["scipy__test-44100Hz-le-1ch-4bytes-early-eof.wav"]
    for row in rows(DATA / "formats.csv"):
        if float(row["seconds"] or 0):
            assert found[row["path"]]["seconds"] == pytest.approx(float(row["seconds"]), abs=0.1), (
                row["path"]
            )
        elif "SILK" in row["note"]:
            assert (found[row["path"]]["codec"], found[row["path"]]["seconds"]) == ("silk", 2.14)
        else:
            assert found[row["path"]]["status"] == "skipped"
