"""`earmark case` and its record, on the demo's export; and its findings, on built evidence."""

import json
import shutil
import zipfile
from datetime import datetime, timedelta
from itertools import product
from math import comb

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import resample_poly

import earmark as api
from earmark import EarmarkError
from earmark.casework import checks, findings, people
from earmark.files.references import list_references
from earmark.methods.ties.people import STRAY, find_change, within_handsets
from earmark.simulate.demo import write_case
from earmark.simulate.export import write_export

from support import earmark, hashes, rows, speech

QUICK = {"report.clips": 0}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    write_case(folder := tmp_path_factory.mktemp("demo"))
    before = hashes(folder)
    yield folder
    assert hashes(folder) == before


@pytest.fixture(scope="module")
def case(demo, tmp_path_factory):
    out = tmp_path_factory.mktemp("case")
    given = "--references", demo / "references", "--title", "<b>12/24", "--examiner", "Examiner 7"
    earmark("case", demo / "export.zip", "-o", out, *given, "--set", "report.clips=2")
    return out


@pytest.fixture
def unpacked(demo, tmp_path):
    with zipfile.ZipFile(demo / "export.zip") as archive:
        archive.extractall(tmp_path / "notes")
    return sorted((tmp_path / "notes").glob("0*"))


def true_handset(file):
    if file["sender"] == "Sender A":
        return "handset-1" * (file["time"] < "2024-04")
    return "handset-2" * (file["sender"] != "Sender D")


def test_each_exhibit_gets_its_handset_or_none(case):
    files = {row["path"]: row for row in rows(case / "recordings.csv") if row["status"] == "used"}
    answers = rows(case / "case/handsets.csv")
    assert [row["path"] for row in answers] == list(files)
    assert list(answers[0])[:5] == ["path", "handset", "confidence", "log10_lr", "note"]
    pairs = [(row["handset"], true_handset(files[row["path"]])) for row in answers]
    assert all(named in ("", truth) for named, truth in pairs)
    assert np.mean([named == truth for named, truth in pairs if truth]) >= 0.9
    unnamed = {row["note"].partition(":")[0] for row in answers if not row["handset"]}
    assert {"none of them"} <= unnamed <= {"none of them", "undecided"}
    assert len(rows(case / "devices/clusters.csv")) == len(rows(case / "voices/groups.csv")) == 40


def test_people_and_findings_tell_the_demos_story(case):
    table = rows(case / "case/people.csv")
    assert list(table[0])[:6] == ["person", "cluster", "handset", "recordings", "first", "last"]
    sent = [row for row in rows(case / "recordings.csv") if row["sender"] == "Sender D"]
    own = [row for row in table if row["person"] == "Sender D"]
    assert sum(int(row["recordings"]) for row in own) == len(sent)
    assert min(row["first"] for row in own) == min(row["time"] for row in sent)
    found = rows(case / "case/findings.csv")
    story = {("two phones", "Sender A"), ("changed", "Sender A")}
    story.add(("shared phone", "Sender B; Sender C"))
    assert story <= {(r["finding"], r["people"]) for r in found if r["doubt"] != "possible"}
    assert story >= {(r["finding"], r["people"]) for r in found if r["doubt"] == "sure"}
    page = (case / "case/report.html").read_text("utf-8")
    assert "&lt;b&gt;12/24" in page
    assert "Examiner 7" in page
    assert page.count("<circle") == 40


def test_verify_names_what_was_done_to_the_exhibits(case, demo, tmp_path):
    assert api.verify(case, demo / "export.zip").empty
    assert api.verify(case / "case", [demo / "export.zip", demo / "references"]).empty
    with zipfile.ZipFile(demo / "export.zip") as old:
        members = {name: old.read(name) for name in old.namelist()}
    changed, lost, moved = sorted(members)[:3]
    members[changed] = members[changed][:-1] + b"!"
    members |= {"new name.wav": members.pop(moved), "planted.wav": members.pop(lost)[:-2]}
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as new:
        for name, data in members.items():
            new.writestr(name, data)
    table = api.verify(case, tmp_path / "export.zip")
    assert dict(zip(table["id"], table["finding"], strict=True)) == {
        "export.zip": "changed",
        f"export.zip/{changed}": "changed",
        f"export.zip/{lost}": "missing",
        "export.zip/new name.wav": "renamed",
        "export.zip/planted.wav": "added",
    }


def test_a_case_stands_only_as_long_as_its_clusters(case, demo, tmp_path):
    out = shutil.copytree(case, tmp_path / "out")
    api.cluster_devices(demo / "export.zip", config=QUICK, out=out)
    assert (out / "case/people.csv").exists()
    api.cluster_devices(demo / "export.zip", 2, config=QUICK, out=out)
    assert not (out / "case/people.csv").exists()
    assert (out / "outdated/case/people.csv").exists()


def test_verify_refuses_a_record_that_was_changed(case, demo, tmp_path):
    record = shutil.copytree(case / "case", tmp_path / "case") / "files.csv"
    record.write_text(record.read_text().replace(rows(record)[3]["sha256"], "0" * 64))
    with pytest.raises(EarmarkError, match="damaged"):
        api.verify(tmp_path, demo / "export.zip")


def test_references_among_the_input_are_no_exhibits_and_thin_ones_get_advice(demo, tmp_path):
    folder = shutil.copytree(demo, tmp_path / "all")
    for file in sorted((folder / "references/handset-1").iterdir())[2:]:
        file.unlink()
    (folder / "references/broken").mkdir()
    (folder / "references/broken/a.wav").write_bytes(b"RIFF")
    table = api.examine_case(folder, folder / "references", config=QUICK, out=tmp_path / "out")
    assert len(table) == 40
    assert "none of them" not in set(table["answer"])
    assert table["note"].str.contains("broken has no usable reference").any()
    assert "handset-1: Too few. Record 8 more" in (tmp_path / "out/case/summary.txt").read_text()


def test_a_calibration_gives_ratios_for_the_likeliest_handset(demo, field, tmp_path):
    lab = tmp_path / "lab"
    metrics = api.calibrate(field / "audio", field / "labels.csv", config=QUICK, out=lab)
    assert metrics["devices"].tolist() == [6]
    labels = rows(field / "labels.csv")
    first, second = ([r["path"] for r in labels if r["device"][-1] == n] for n in "12")
    for folder, names in (("known/one", first[:8]), ("notes", first[8:16] + second[:8])):
        (tmp_path / folder).mkdir(parents=True)
        for name in names:
            shutil.copy(field / "audio" / name, tmp_path / folder)
    table = api.examine_case(tmp_path / "notes", tmp_path / "known", calibration=lab)
    is_same = table["path"].isin(first)
    assert table["log10_lr"][is_same].median() > 0 > table["log10_lr"][~is_same].median()
    pairs = api.compare(tmp_path / "notes", tmp_path / "known", calibration=lab)
    medians = pairs.groupby("questioned")["log10_lr"].median()
    assert table["log10_lr"].tolist() == pytest.approx(medians.tolist(), abs=0.01, nan_ok=True)


@pytest.mark.parametrize("others", [0, 1])
def test_one_exhibit_is_a_case(demo, unpacked, tmp_path, others):
    (tmp_path / "damaged.wav").write_bytes(unpacked[0].read_bytes()[:44])
    inputs = [unpacked[1], tmp_path / "damaged.wav"][: 1 + others]
    assert len(api.examine_case(inputs, demo / "references")) == 1


@pytest.mark.parametrize("count", [1, 12])
def test_a_narrowband_copy_is_not_cleared_of_its_handset(demo, case, unpacked, count):
    named = {
        row["path"].partition("/")[2]: row["handset"] for row in rows(case / "case/handsets.csv")
    }
    copies = [file for file in unpacked if named[file.name]][:count]
    for file in copies:
        soundfile.write(file, resample_poly(soundfile.read(file)[0], 1, 2), 8000)
    table = api.examine_case(unpacked[0].parent, demo / "references").set_index("path")
    own = table.loc[[file.name for file in copies]]
    assert own["note"].str.contains("narrowband").all()
    assert not (own["answer"] == "none of them").any()
    assert all(handset in ("", named[path]) for path, handset in own["handset"].items())


def test_no_references_and_faint_exhibits_give_no_answer(tmp_path):
    for seed in range(3):
        soundfile.write(tmp_path / f"{seed}.wav", speech(seed=seed) * 1e-4, 16000, "FLOAT")
    table = api.examine_case(tmp_path)
    assert set(table["answer"]) == {"undecided"}
    assert not table["confidence"].any()


def test_a_forwarded_note_is_not_its_senders(unpacked, tmp_path):
    messages = [
        {"id": n, "type": "message", "date": f"2024-03-{n + 1:02}T10:00:00", "from": "Sender A"}
        | {"from_id": "user1", "file": file.name, "media_type": "voice_message"}
        | ({"forwarded_from": "Sender B"} if n < 4 else {})
        for n, file in enumerate(unpacked[:10])
    ]
    chat = {"name": "A", "type": "personal_chat", "id": 1, "messages": messages}
    (tmp_path / "notes/result.json").write_text(json.dumps(chat))
    for file in [*unpacked[10:], tmp_path / "notes/_chat.txt"]:
        file.unlink()
    api.examine_case(tmp_path / "notes", config=QUICK, out=tmp_path / "out")
    own = [row for row in rows(tmp_path / "out/case/people.csv") if row["person"] == "Sender A"]
    assert sum(int(row["recordings"]) for row in own) == 6
    assert min(row["first"] for row in own) == "2024-03-05T10:00:00"


def test_references_need_a_folder_for_each_handset(unpacked, tmp_path):
    with pytest.raises(EarmarkError, match="lie in none"):
        list_references(tmp_path / "notes", tmp_path / "out")
    for name in "ab":
        (tmp_path / "known" / name).mkdir(parents=True)
        shutil.copy(unpacked[0], tmp_path / "known" / name)
    with pytest.raises(EarmarkError, match="under two handsets"):
        list_references(tmp_path / "known", tmp_path / "out")
    (tmp_path / "zipped").mkdir()
    write_export(tmp_path / "zipped/blue.zip", [(unpacked[0], "E", datetime(2024, 1, 13))])
    assert set(list_references(tmp_path / "zipped", tmp_path).handsets.values()) == {"blue"}


def notes_of(*uses):
    """From (sender, cluster, days), with one note on each day."""
    notes = []
    for sender, cluster, days in uses:
        for day in days:
            number, time = len(notes), (datetime(2024, 1, 1) + timedelta(day)).isoformat()
            notes.append(
                {"path": f"{number}.wav", "number": number, "row": number, "cluster": cluster}
                | {"sender": sender, "time": time, "forwarded": "", "handset": "", "answer": ""}
                | {"voice": 1, "voice_confidence": 1.0}
            )
    return notes


def found_in(notes, links, monkeypatch, voice=lambda a, b: 0.999 if a == b else 0.001):
    """`links` are between clusters; `voice` gives the chance of one voice for two senders."""

    def voices(sets, _):
        return np.array([[voice(a[0]["sender"], b[0]["sender"]) for b in sets] for a in sets])

    monkeypatch.setattr(findings, "_voices", voices)
    people.credit(notes, {})
    linked = people.telling(uses := people.gather_uses(notes))
    clusters = [use.cluster for use in linked]
    same = [
        [links.get((min(a, b), max(a, b)), abs((a == b) - 0.01)) for b in clusters]
        for a in clusters
    ]
    people.name_phones(uses, linked, np.array(same))
    return {(r["finding"], r["people"]): r for r in findings.find(linked, np.array(same), None)}


def test_a_link_between_clusters_is_the_doubt_of_each_finding(monkeypatch):
    notes = notes_of(
        ("A", 1, range(0, 20, 2)), ("A", 2, range(1, 12, 2)), ("B", 3, range(8)), ("C", 4, range(2))
    )
    found = found_in(notes, {(1, 2): 0.3, (2, 3): 0.6}, monkeypatch)
    assert {key: row["chance"] for key, row in found.items()} == {
        ("two phones", "A"): 0.7,
        ("borrowed phone", "A; B"): 0.6,
    }
    assert "A may have borrowed it" in found["borrowed phone", "A; B"]["sentence"]


def test_a_change_is_dated_by_the_notes_around_it(monkeypatch):
    found = found_in(notes_of(("A", 2, range(8)), ("A", 1, range(20, 30))), {}, monkeypatch)
    assert found["changed", "A"]["sentence"] == (
        "A changed from cluster 2 to cluster 1 between 2024-01-08 and 2024-01-21."
    )
    at_once = found_in(notes_of(("A", 2, [0] * 8), ("A", 1, [0] * 8)), {}, monkeypatch)
    assert ("changed", "A") not in at_once


def test_voices_join_senders_and_doubt_a_second_phone(monkeypatch):
    notes = notes_of(("A", 1, range(5)), ("B", 2, range(5)), ("B", 3, range(4)))
    assert (
        found_in(notes, {}, monkeypatch, lambda a, b: 0.9999)["one voice", "B; A"]["chance"] > 0.9
    )
    found = found_in(notes, {}, monkeypatch, lambda a, b: 1e-4)
    assert set(found) == {("two voices", "B")}


def test_a_label_and_a_sender_are_two_people_only_if_their_voices_differ(monkeypatch):
    notes = notes_of(("A", 1, range(5)), ("", 1, range(5)))
    monkeypatch.setattr(people, "label_of", lambda _, path, *names: "a" * ("speaker" in names))
    assert not found_in(notes, {}, monkeypatch, lambda a, b: 0.99)
    assert ("shared phone", "A; a") in found_in(notes, {}, monkeypatch, lambda a, b: 0.01)


def test_a_sound_that_two_people_sent_is_the_first_senders():
    notes = notes_of(("B", 1, [5]), ("A", 1, [2]))
    notes[1]["row"] = 0
    people.credit(notes, {})
    assert [note["person"] for note in notes] == ["voice 1", "A"]


def test_metadata_is_set_against_the_clusters():
    notes = notes_of(("A", 1, range(3)), ("A", 2, range(2)), ("A", 3, range(2)), ("A", 4, [0]))
    for note, make in zip(notes, "XXYZZWWW", strict=True):
        note |= {"make": make, "container": "ogg"}
    found = {(row["cluster"], row["field"]): row for row in checks.metadata_rows(notes)}
    verdicts = [found[cluster, "make"]["verdict"] for cluster in (1, 2, 3)]
    assert verdicts == ["conflicts", "agrees", "consistent"]
    assert "2.wav" in found[1, "make"]["detail"]
    assert found[1, "container"]["verdict"] == "says nothing"
    assert "its make is Y" in checks.against_references(notes[2], notes[:2])
    assert not checks.against_references(notes[0], notes[:2])


def test_a_voice_or_place_explains_only_a_cluster_that_has_it_alone():
    uses = [("A", 1), ("A", 2), ("B", 3), ("C", 4), ("D", 4)]
    notes = notes_of(*((sender, cluster, range(4)) for sender, cluster in uses))
    people.credit(notes, {})
    rooms = {"room": {note["path"]: "car" if note["cluster"] == 2 else "home" for note in notes}}
    found = checks.cluster_checks(notes, rooms, None)
    assert [row["by_voice"] for row in found] == [False, False, True, False]
    assert [row["by_place"] for row in found] == [False, True, False, False]


@given(st.lists(st.booleans(), min_size=2, max_size=12))
def test_the_chance_of_a_change_is_bayes_rule_by_enumeration(is_new):
    count, new = len(is_new), sum(is_new)
    each = [
        np.prod([1 - STRAY if one == (i >= cut) else STRAY for i, one in enumerate(is_new)])
        for cut in range(1, count)
    ]
    changed, mixed = np.mean(each) / 2, 1 / ((count + 1) * comb(count, new))
    cut, chance = find_change(np.array(is_new))
    assert chance == pytest.approx(changed / (changed + mixed))
    assert each[cut - 1] == pytest.approx(max(each))


def test_handsets_bound_the_chance_of_one_phone():
    handsets = np.array([[0.95, 0, 0.05], [0.95, 0, 0.05], [0, 0.9, 0.1], [0, 0, 1], [0, 0, 1]])
    for link, (pair, expected) in product([0.3, 0.7], [((0, 1), 0.9), ((0, 2), 0.05)]):
        assert within_handsets(np.full((5, 5), link), handsets)[pair] == pytest.approx(expected)
    assert within_handsets(np.full((5, 5), 0.3), handsets)[3, 4] == 0.3


def test_the_python_functions_return_their_tables(case, unpacked, tmp_path):
    placed = api.assign(case / "devices/model", unpacked[:6])
    known = {row["path"].partition("/")[2]: row for row in rows(case / "devices/clusters.csv")}
    assert placed["cluster"].tolist() == [int(known[path]["cluster"]) for path in placed["path"]]
    made = api.simulate_corpus(tmp_path / "notes", tmp_path / "made", settings=["clips=[3, 2]"])
    assert made["device"].value_counts().tolist() == [3, 2]
