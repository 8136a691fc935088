import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from earmark import cluster_devices, group_voices
from earmark.report.confounds import check

from support import column

HOSTILE = "<script>document.title='x'<img src=x onerror=alert(1)>&amp;$^$.wav"
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def out(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    audio = shutil.copytree(corpus / "audio", folder / "audio")
    min(audio.iterdir()).rename(audio / HOSTILE)
    shutil.copy(audio / HOSTILE, audio / "zcopy.wav")
    (audio / "chat.txt").write_text("hello")
    cluster_devices(audio, labels=corpus / "labels.csv", out=folder / "out")
    group_voices(audio, 3, config={"ubm.components": 8, "classifiers.folds": 2}, out=folder / "out")
    return folder / "out"


@pytest.fixture
def page():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as driver:
        page, problems = (
            driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page(),
            [],
        )
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.on(
            "request",
            lambda request: (
                request.url.startswith("data:")
                or request.url.endswith("report.html")
                or problems.append(request.url)
            ),
        )
        yield page
        assert problems == []


@pytest.mark.parametrize(("report", "numbers"), [("devices", "Confidence"), ("voices", "Fit")])
def test_a_report_sorts_filters_and_keeps_names_as_text(page, out, report, numbers):
    page.goto((out / report / "report.html").as_uri())

    def cells(number):
        return page.locator(f"#files tbody tr:visible td:nth-child({number})").all_text_contents()

    assert page.title().startswith("Earmark") and sorted(cells(1)) == sorted(
        column(out / "recordings.csv", "status")
    )
    assert HOSTILE in cells(1)
    text = page.inner_text("body")
    assert f"duplicate of {HOSTILE}" in text and "not audio: text" in text and "numpy" in text
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    for backwards in (False, True):
        page.click(f"#files th:has-text('{numbers}')")
        values = [float(cell) for cell in cells(3) if cell]
        assert values == sorted(values, reverse=backwards) and len(set(values)) > 1
    page.fill("[type=search]", "ZCOPY")
    assert cells(1) == ["zcopy.wav"]
    assert page.pdf().startswith(b"%PDF")


def test_excerpts_play(page, out):
    page.goto((out / "devices/report.html").as_uri())
    assert "phone model, not one handset" in page.inner_text(".finding")
    page.click(".card .play")
    page.wait_for_timeout(1000)
    assert page.evaluate("document.querySelector('audio').currentTime") > 0


def test_the_check_tells_a_confound_from_chance():
    clusters = np.arange(120) // 20
    unrelated = np.random.default_rng(0).integers(0, 20, 120)
    assert check("x", clusters.tolist(), clusters)["verdict"].startswith("Yes")
    assert check("x", (clusters > 4).tolist(), clusters)["verdict"].startswith("Partly")
    assert check("x", unrelated.tolist(), clusters)["verdict"] == "No."
    assert not check("x", ["wav"] * 120, clusters)["warns"]
