"""The reports, used as an examiner would: in Chromium, and heard and printed in Firefox too."""

import base64
import hashlib
import io
import json
import re
import shutil
import socket
import zipfile
from datetime import date
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright
from pypdf import PdfReader

from earmark import cluster_devices, group_voices
from earmark.casework.assign import assign
from earmark.casework.compare import compare
from earmark.casework.verify import verify
from earmark.config.load import make_config
from earmark.report import assign as assign_report
from earmark.report.player import Player
from earmark.workflow.local import execute_here
from earmark.workflow.run import Run

from support import column, rows

HOSTILE = "<script>document.title='x'<img src=x onerror=alert(1)>&amp;$^$#?%41.wav"
DEEP = "a folder with a long name/and another one inside it/the end of the path.wav"
LONG, ZIPPED, GSM = "long.wav", "export.zip/zipped.wav", "gsm.wav"
CASE = {"report.title": 'Harbour "12/2027" </style>', "report.examiner": "Examiner 7"}
REPORTS = {
    "devices": "out/devices/report.html",
    "voices": "out/voices/report.html",
    "calibrate": "lab/calibration/report.html",
    "assign": "out/assign-report.html",
    "verify": "verified/report.html",
    "compare": "compared/report.html",
}
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
HAS_PLAYED = "document.querySelector('audio').currentTime > 0"
every_report = pytest.mark.parametrize("report", REPORTS)


def add_odd_files(audio):
    first, second, third, fourth, fifth = sorted(audio.iterdir())[:5]
    shutil.copy(first.rename(audio / HOSTILE), audio / "zcopy.wav")
    (audio / DEEP).parent.mkdir(parents=True)
    second.rename(audio / DEEP)
    with zipfile.ZipFile(audio / "export.zip", "w") as archive:
        archive.write(third, "zipped.wav")
    third.unlink()
    soundfile.write(audio / GSM, soundfile.read(fourth)[0][::2], 8000, "GSM610")
    speech, faint = soundfile.read(fifth)[0], np.random.default_rng(0).normal(0, 1e-4, 60 * 16000)
    faint[40 * 16000 :][: len(speech)] += speech * 0.07 / np.abs(speech).max()
    soundfile.write(audio / LONG, faint, 16000, "GSM610")
    (audio / "chat.txt").write_text("hello")


@pytest.fixture(scope="module")
def case(corpus, field, tmp_path_factory):
    """A user's folder with recordings, and the results of every command."""
    folder = tmp_path_factory.mktemp("reports") / "home/jane.doe"
    audio = shutil.copytree(corpus / "audio", folder / "audio")
    add_odd_files(audio)
    found = cluster_devices(audio, 3, out=folder / "out").dropna().drop_duplicates("cluster")
    lines = [f'"{path}",speaker{n}' for n, path in enumerate([*found["path"], folder / "lost.wav"])]
    (labels := folder / "labels.csv").write_text("\n".join(["path,speaker", *lines]))
    cluster_devices(audio, 3, labels=labels, config=CASE, out=folder / "out")
    group_voices(audio, 3, config=CASE | {"classifiers.folds": 2}, out=folder / "out")

    def config(out, **more):
        return make_config(CASE, {"out": str(folder / out)} | more)

    lab = shutil.copytree(field, folder / "field")
    settings = config("lab", audio=str(lab / "audio"), labels=str(lab / "labels.csv"))
    with Run(settings, f"earmark calibrate {lab}/audio") as run:
        execute_here(run, "calibration", 1)
    typed = f"earmark x {audio} --out={folder}/out"
    assign(folder / "out/devices/model", [audio], config("out"), 1, typed)
    changed = shutil.copytree(audio, folder / "changed")
    (changed / "zcopy.wav").rename(changed / "renamed.wav")
    verify(folder / "out/voices/model", [changed], config("verified"), 1, typed)
    compare(audio / HOSTILE, audio, config("compared"), folder / "lab", 1, typed)
    return folder


@pytest.fixture(scope="module")
def chromium():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture(scope="module")
def tab(chromium):
    return chromium.new_page()


@pytest.fixture
def page(tab):
    """No page may fail, open a dialog, or ask the network for anything."""
    problems = []
    listeners = {
        "console": lambda said: "ERR_FILE_NOT_FOUND" in said.text or problems.append(said.text),
        "pageerror": lambda error: problems.append(error),
        "dialog": lambda dialog: problems.append(dialog),
        "request": lambda one: re.match("data:|file:|blob:", one.url) or problems.append(one.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1200, "height": 900})
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert problems == []


@pytest.fixture
def show(page, case):
    return lambda report: page.goto((case / REPORTS[report]).as_uri())


def listing(page, table="files"):
    return page.locator(f".listing:has(#{table})")


def cells(page, title, table="files"):
    return page.locator(f"#{table} td[data-title='{title}']").all_text_contents()


def heard(page, target):
    """Click, wait for sound, and return what the player says."""
    target.click()
    page.wait_for_function(f"() => {HAS_PLAYED}")
    return page.inner_text("#player p")


def heard_from_row(page, name):
    listing(page).locator("input").fill(name)
    return heard(page, page.locator("#files tbody tr", has=page.get_by_text(name, exact=True)).last)


def pages_of(pdf):
    return [" ".join(sheet.extract_text().split()) for sheet in PdfReader(io.BytesIO(pdf)).pages]


@pytest.mark.parametrize("report", ["devices", "voices", "assign", "verify", "compare"])
def test_any_file_plays_from_its_row_in_the_one_player(page, show, report):
    show(report)
    for name in (HOSTILE, DEEP, ZIPPED, GSM):
        assert heard_from_row(page, name).startswith(name)
    assert page.locator("audio").count() == 1


def test_every_recording_has_a_sound_that_loads(page, show, case):
    show("devices")
    lengths = page.evaluate("""async () => {
        const audio = document.querySelector("audio"), lengths = [];
        for (const button of document.querySelectorAll("#files .play")) {
            button.click();
            await new Promise((done) => audio.onloadedmetadata = audio.onerror = done);
            lengths.push(audio.duration);
        }
        return lengths;
    }""")
    assert len(lengths) == len(rows(case / "out/devices/clusters.csv")) and min(lengths) > 1


def test_an_excerpt_states_its_place_and_gain(page, show):
    show("devices")
    said = heard_from_row(page, LONG)
    start, end, gain = re.search(
        r"from (\S+) s to (\S+) s of 60.0 s, raised by (\S+)", said
    ).groups()
    assert 39 <= float(start) <= 40 and float(end) == float(start) + 3
    assert float(gain) == pytest.approx(20, abs=3)


def test_a_report_that_was_moved_says_so_and_plays_from_a_chosen_folder(page, case, tmp_path):
    page.goto(shutil.copy(case / REPORTS["assign"], tmp_path / "report.html").as_uri())
    page.get_by_text(DEEP).click()
    expect(page.locator("#player p")).to_contain_text("not where it was")
    page.set_input_files("#locate input", case / "audio")
    page.wait_for_function(f"() => {HAS_PLAYED}")
    assert "from the folder that you chose" in page.inner_text("#player p")


@pytest.mark.parametrize("clips", [1000, 0])
def test_a_link_that_would_name_the_user_gives_way_to_audio_inside(page, case, tmp_path, clips):
    config = make_config({"out": str(tmp_path), "report.clips": clips})
    assign(case / "out/devices/model", [case / "audio"], config, 1)
    text = (tmp_path / "report.html").read_text()
    assert "jane.doe" not in text and ("data:audio" in text) == bool(clips)
    page.goto((tmp_path / "report.html").as_uri())
    if clips:
        assert "The whole file" in heard_from_row(page, DEEP)
    else:
        page.get_by_text(DEEP).click()
        assert "holds no excerpt" in page.inner_text("#player p")


@pytest.mark.parametrize("report", ["devices", "voices", "assign"])
def test_every_file_has_a_row_and_names_stay_text(page, show, case, report):
    show(report)
    names = page.locator("#files td:first-child").all_text_contents()
    assert sorted(names) == sorted(column(case / "out/recordings.csv", "status"))
    text = page.inner_text("body")
    assert f"duplicate of {HOSTILE}" in text and "not audio: text" in text
    assert page.title().startswith("Earmark")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_filters_a_stable_sort_and_a_count(page, show, case):
    show("devices")
    files, placed = listing(page), rows(case / "out/devices/clusters.csv")
    digest = column(case / "out/recordings.csv", "sha256")[LONG]
    for typed, found in (("ZCOPY", ["zcopy.wav"]), (digest[20:28], []), (digest, [LONG])):
        files.locator("input").fill(typed)
        assert cells(page, "File") == found
    files.locator("input").fill("")
    for title in ("File", "File", "Confidence", "Cluster"):
        files.get_by_role("button", name=re.compile(f"^{title}")).click()
    order = sorted(placed, key=lambda row: (int(row["cluster"] or 99), float(row["confidence"])))
    assert [float(cell) for cell in cells(page, "Confidence") if cell] == [
        float(row["confidence"]) for row in order
    ]
    worst = min((row for row in placed if row["cluster"]), key=lambda row: float(row["confidence"]))
    is_sure = float(worst["confidence"]) >= 0.9
    files.locator("[name=cluster]").select_option(worst["cluster"])
    files.locator("[name=doubt]").select_option("sure" if is_sure else "unsure")
    alike = [row for row in placed if (float(row["confidence"]) >= 0.9) == is_sure]
    wanted = {row["path"] for row in alike if row["cluster"] == worst["cluster"]}
    assert set(cells(page, "File")) == wanted
    assert f"{len(wanted)} of {len(placed) + 2} rows" in files.locator(".count").inner_text()


def test_a_print_after_a_search_names_the_filter(page, show):
    show("devices")
    listing(page).locator("input").fill("zcopy")
    assert re.search(
        r"Filtered: 1 of \d+ rows, where the text holds “zcopy”", str(pages_of(page.pdf()))
    )


def test_a_speaker_for_one_file_of_each_cluster_could_not_be_checked(page, show):
    show("devices")
    assert "Could not be checked" in page.inner_text("#checks tr:has-text('speaker')")
    assert re.search("Could not be checked: .*speaker.*room", page.inner_text(".finding"))


def test_a_weak_grouping_of_voices_is_called_weak(page, tmp_path):
    noise = np.random.default_rng(0).normal(size=(30, 16, 1))
    group_voices(noise, 5, config={"classifiers.folds": 2}, out=tmp_path)
    page.goto((tmp_path / "voices/report.html").as_uri())
    assert "No real grouping was found" in page.inner_text(".finding .warning >> nth=0")
    assert page.locator("details.screen").count() > 2
    assert "other models are in rules.txt" in str(pages := pages_of(page.pdf())) and len(pages) < 6


def test_the_finding_on_voices_tells_what_was_skipped_and_unchecked(page, show):
    show("voices")
    finding = page.inner_text(".finding")
    assert re.search(r"1 of the \d+ files could not be used", finding)
    assert "Could not be checked: whether the groups merely follow the device" in finding


def test_any_file_is_found_on_the_dendrogram(page, show, case):
    show("voices")
    names = page.locator("#leaves .play").all_text_contents()
    newick = (case / "out/voices/dendrogram.nwk").read_text()
    assert set(names) == {r["id"] for r in rows(case / "out/voices/groups.csv") if r["group"]}
    plain = [name for name in names if re.fullmatch(r"\w+\.wav", name)]
    assert plain == sorted(plain, key=newick.index) and DEEP in names
    page.fill("#find", names[-1])
    page.locator("#leaves").scroll_into_view_if_needed()
    expect(page.locator(".found").last).to_be_in_viewport()
    assert heard(page, page.locator(".found .play").last).startswith(names[-1])
    places = dict(zip(cells(page, "Voiceprint"), cells(page, "Place"), strict=True))
    assert [places[name] for name in names] == [str(n + 1) for n in range(len(names))]


def test_no_line_of_the_tree_covers_another(page, show, case):
    show("voices")
    boxes = [line.bounding_box() for line in page.locator("#tree li").all()]
    assert all(a["y"] + a["height"] <= b["y"] + 0.5 for a, b in pairwise(boxes))
    leaves = int(rows(case / "out/voices/classifiers.csv")[0]["rules"])
    assert page.locator("#tree b").count() == leaves and len(boxes) == 2 * leaves - 2


@every_report
def test_the_contents_lead_to_every_part(page, show, report):
    show(report)
    links = page.locator("#contents a")
    assert links.all_text_contents() == page.locator("h2").all_text_contents()
    links.last.click()
    expect(page.locator("h2").last).to_be_in_viewport()


def check_long_table(pages, case):
    """The calibration's files: headings on every page, and each row whole on one."""
    files = rows(case / "lab/recordings.csv")
    holding = [text for text in pages if any(row["path"] in text for row in files)]
    assert len(holding) > 2 and all("Codec Rate SHA-256" in text for text in holding)
    packed = [text.replace(" ", "") for text in pages]
    assert all(any(r["path"] in text and r["sha256"] in text for text in packed) for r in files)
    labels = hashlib.sha256((case / "field/labels.csv").read_bytes()).hexdigest()
    assert labels in "".join(packed)


@every_report
def test_a_print_is_a_record(page, show, case, report):
    show(report)
    pages = pages_of(page.pdf())
    made = date.fromtimestamp((case / REPORTS[report]).stat().st_mtime).isoformat()
    for number, text in enumerate(pages, 1):
        assert all(word in text for word in (*CASE.values(), made, f"Page {number} of"))
    assert len(pages) <= 9
    if report == "calibrate":
        check_long_table(pages, case)


@every_report
def test_a_narrow_window_clips_nothing(page, show, report):
    show(report)
    for width in (760, 375):
        page.set_viewport_size({"width": width, "height": 800})
        faults = page.evaluate("""() =>
            [...document.querySelectorAll("html, .listing .scroll, .sortable :is(th, td)")]
            .filter((box) => box.scrollWidth > box.clientWidth + 1
                || (box.cellIndex >= 0 && box.clientHeight > 4 * box.clientWidth))
            .map((box) => box.outerHTML.slice(0, 80))""")
        assert faults == []


@pytest.fixture(scope="module")
def many(field, tmp_path_factory):
    """Six phones, cut into 27 clusters."""
    out = tmp_path_factory.mktemp("many")
    cluster_devices(field / "audio", 27, config={"channel.min_confidence": 0}, out=out)
    return out / "devices"


def test_the_finding_doubts_the_count_and_every_likely_link_is_listed(page, many):
    page.goto((many / "report.html").as_uri())
    likely = [row for row in rows(many / "links.csv") if float(row["same_phone"]) >= 0.1]
    pairs = [(row["cluster_a"], row["cluster_b"]) for row in likely]
    assert "the number of phones may well be" in page.inner_text(".finding .lead strong")
    assert len(pairs) > 2 and "{} and {} (".format(*pairs[0]) in page.inner_text(".finding")
    listed = (cells(page, title, "links") for title in ("Cluster", "With cluster"))
    assert list(zip(*listed, strict=True)) == pairs


def test_each_of_many_clusters_can_be_told_apart_and_any_dot_plays(page, many):
    found = len({row["cluster"] for row in rows(many / "clusters.csv")} - {""})
    page.goto((many / "report.html").as_uri())
    numbers = [str(number + 1) for number in range(found)]
    assert found > 20 and page.locator("#map text").all_text_contents() == numbers
    assert page.locator("#matrix text").all_text_contents()[::2] == numbers
    colours = page.locator("#map text").evaluate_all("all => all.map(x => x.getAttribute('fill'))")
    assert len(set(colours)) == found
    for picture in ("map", "matrix"):
        places = page.locator(f"#{picture} text").evaluate_all(
            "all => all.map(text => [+text.getAttribute('x'), +text.getAttribute('y')])"
        )
        gaps = np.linalg.norm(np.array(places)[:, None] - places, axis=2)
        assert np.sort(gaps)[:, 1].min() > 14
    dot = page.locator("#map circle[fill=none]").last
    assert heard(page, dot).startswith(dot.text_content().partition(":")[0])
    assert page.locator("#map text:not(.dim)").count() <= 1


@every_report
def test_a_report_holds_no_absolute_path(case, report):
    text = (case / REPORTS[report]).read_text()
    assert "jane.doe" not in text and case.parents[1].name not in text


@pytest.mark.parametrize(
    ("report", "kind", "model"),
    [
        ("assign", "model", "out/devices/model"),
        ("verify", "model", "out/voices/model"),
        ("compare", "calibration", "lab/calibration"),
        ("calibrate", "calibration", "lab/calibration"),
    ],
)
def test_the_record_names_the_model_by_its_hash(page, show, case, report, kind, model):
    digest = json.loads((case / model / "model.json").read_text())["sha256"]
    record = json.loads((case / REPORTS[report].replace("report.html", "run.json")).read_text())
    show(report)
    assert record[f"{kind}_sha256"] == digest and digest in page.inner_text("dl")


def test_a_report_replaces_its_own_but_no_file_of_the_user(case, tmp_path):
    (tmp_path / ".earmark").touch()
    (tmp_path / "report.html").write_text("mine")
    for title in ("First", "Second"):
        config = make_config({"out": str(tmp_path), "report.title": title})
        assign(case / "out/devices/model", [case / "audio" / DEEP], config, 1)
    assert (tmp_path / "report.html").read_text() == "mine"
    assert "Second" in (tmp_path / "assign-report.html").read_text()


def test_the_findings_agree_with_the_tables(page, show, case):
    logs = [row["log10_lr"] for row in rows(case / "compared/comparisons.csv")]
    placed = rows(case / "out/assigned.csv")
    sure = sum(float(row["confidence"]) >= 0.9 for row in placed)
    (metrics,) = rows(case / "lab/calibration/metrics.csv")
    for report, words in (
        ("compare", f"for one chain: {sum(float(log or 0) >= 1 for log in logs)}."),
        ("assign", f"{sure} of {len(placed)} recordings"),
        ("verify", "Missing: 1.\nAdded: 1."),
        ("calibrate", f"a Cllr of {float(metrics['cllr']):.2f}"),
    ):
        show(report)
        assert words in page.inner_text(".finding")


def test_of_50_000_rows_few_are_drawn_and_none_is_lost(page, case, tmp_path):
    record = json.loads((case / "out/assign-run.json").read_text())
    names = [f"{number:05}.wav" for number in range(50_000)]
    facts = {"status": "used", "reason": "", "codec": "pcm_16", "container": "wav", "seconds": 3}
    files = [facts | {"path": name, "sha256": "0" * 64} for name in names]
    placed = [{"path": x, "cluster": n % 9 + 1, "confidence": 0.95} for n, x in enumerate(names)]
    player = Player({"out": tmp_path, "config": record["config"]}, "report.html")
    assign_report.write_report(tmp_path / "r.html", record, player, tmp_path, placed, files, False)
    page.goto((tmp_path / "r.html").as_uri())
    count = listing(page).locator(".count")
    assert count.inner_text().startswith("50,000 rows. The first 1,000 are shown")
    assert page.locator("*").count() < 20_000
    listing(page).locator("input").fill("49999")
    assert cells(page, "File") == [names[-1]]
    listing(page).locator("input").fill("499")
    assert len(cells(page, "File")) == sum("499" in name for name in names)


@pytest.fixture
def firefox(tmp_path, monkeypatch):
    """Debian's own build, which Playwright cannot drive. It plays only into a sound device."""
    from marionette_driver.marionette import Marionette

    if not (program := shutil.which("firefox-esr")):
        pytest.skip("firefox-esr is not on the PATH")
    (tmp_path / "alsa.conf").write_text("pcm.!default { type null }")
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))  # for its profile
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = {"gecko_log": str(tmp_path / "log"), "prefs": {"media.cubeb.backend": "alsa"}}
    browser = Marionette(port=port, bin=program, headless=True, **options)
    try:
        browser.start_session()
        yield browser
    finally:
        browser.instance.profile.restore = False  # or it cleans up again as Python ends
        browser.cleanup()


def test_firefox_plays_and_prints(firefox, case):
    from marionette_driver import Wait

    def search(text):
        box = firefox.find_element("css selector", ".listing:has(#files) input")
        box.clear()
        box.send_keys(text)

    def printed():
        return pages_of(base64.b64decode(firefox._send_message("WebDriver:Print", {}, key="value")))

    firefox.navigate((case / REPORTS["assign"]).as_uri())
    for name, words in ((HOSTILE, "whole file"), (ZIPPED, "whole file"), (LONG, "raised by")):
        search(name)
        firefox.find_element("css selector", "#files .play").click()
        Wait(firefox, 20).until(lambda _: firefox.execute_script(f"return {HAS_PLAYED}"))
        assert words in firefox.find_element("css selector", "#player p").text
        firefox.find_element("id", "close").click()
    assert f"where the text holds “{LONG}”" in str(printed())
    firefox.navigate((case / REPORTS["calibrate"]).as_uri())
    pages = printed()
    assert all(word in pages[0] for word in CASE.values())
    check_long_table(pages, case)
