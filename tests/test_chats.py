import json
from datetime import datetime, timedelta

import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from earmark.files.chats import telegram, whatsapp
from earmark.files.listing import list_files
from earmark.simulate.export import write_export

from support import earmark, rows, speech

LTR, RTL, THIN = "\u200e", "\u200f", "\u202f"
ARABIC = str.maketrans("0123456789", "".join(map(chr, range(0x660, 0x66A))))


def half(t, am, pm):
    return am if t.hour < 12 else pm


def twelve(t):
    return f"{(t.hour - 1) % 12 + 1}:{t:%M}"


def taiwanese(t):
    words = {19: "晚上", 13: "下午", 12: "中午", 8: "上午", 5: "清晨", 0: "凌晨"}
    return next(word for hour, word in words.items() if t.hour >= hour)


# How each phone writes a time, and an attachment.
IOS = {
    "en_GB": (lambda t: f"{t:%d/%m/%Y, %H:%M:%S}", "<attached: {}>"),
    "en_US": (
        lambda t: f"{t.month}/{t.day}/{t:%y}, {twelve(t)}:{t:%S}{THIN}{t:%p}",
        "<attached: {}>",
    ),
    "de": (lambda t: f"{t:%d.%m.%y, %H:%M:%S}", "<Anhang: {}>"),
    "fr": (lambda t: f"{t:%d/%m/%Y %H:%M:%S}", "<\xa0pièce jointe\xa0: {}\xa0>"),
    "nl": (lambda t: f"{t:%d-%m-%Y %H:%M:%S}", "<bijlage: {}>"),
    "sv": (lambda t: f"{t:%Y-%m-%d %H:%M:%S}", "<bifogat: {}>"),
    "tr": (lambda t: f"{t.day}.{t:%m.%Y} {half(t, 'ÖÖ', 'ÖS')} {twelve(t)}:{t:%S}", "<{} eklendi>"),
    "zh_TW": (lambda t: f"{t:%Y/%m/%d} {taiwanese(t)}{twelve(t)}:{t:%S}", "<附件\uff1a{}>"),
    "th": (lambda t: f"{t.day}/{t.month}/{t.year + 543} {t:%H:%M:%S}", "<แนบ: {}>"),
}
ANDROID = {
    "en_US": (lambda t: f"{t.month}/{t.day}/{t:%y}, {twelve(t)}{THIN}{t:%p}", "{} (file attached)"),
    "de": (lambda t: f"{t:%d.%m.%y, %H:%M}", "{} (Datei angehängt)"),
    "es_MX": (
        lambda t: f"{t:%d/%m/%y}, {twelve(t)} {half(t, 'a', 'p')}.\xa0m.",
        "{} (archivo adjunto)",
    ),
    "pt_BR": (lambda t: f"{t:%d/%m/%Y %H:%M}", "{} (arquivo anexado)"),
    "fi": (lambda t: f"{t.day}.{t.month}.{t.year} klo {t.hour}.{t:%M}", "{} (tiedosto liitetty)"),
    "id": (lambda t: f"{t:%d/%m/%y %H.%M}", "{} (file terlampir)"),
    "fr_CA": (lambda t: f"{t:%Y-%m-%d, %H h %M}", "{} (fichier joint)"),
    "vi": (lambda t: f"{t:%H:%M, %d/%m/%Y}", "{} (tệp đính kèm)"),
    "hu": (lambda t: f"{t:%Y. %m. %d.} {t.hour}:{t:%M}", "{} (fájl csatolva)"),
    "ko": (
        lambda t: f"{t:%y}. {t.month}. {t.day}. {half(t, '오전', '오후')} {twelve(t)}",
        "{} (파일 첨부됨)",
    ),
    "ar": (
        lambda t: (
            f"{t.day}{RTL}/{t.month}{RTL}/{t.year}، {twelve(t)} {half(t, 'ص', 'م')}".translate(
                ARABIC
            )
        ),
        "{} (الملف مرفق)",
    ),
}
SENDERS = ["Ann", "Zoë O'Neil", "+44 7700 900123", "Work: Bob - depot", "ليلى", "李 [2]", "~ J"]
TIMES = st.datetimes(datetime(2015, 1, 1), datetime(2030, 1, 1))
NOTES = st.lists(st.tuples(TIMES, st.sampled_from(SENDERS)), min_size=1, max_size=5).map(sorted)


@pytest.mark.parametrize(
    ("system", "locale"), [*(("ios", x) for x in IOS), *(("android", x) for x in ANDROID)]
)
@settings(max_examples=25)
@given(NOTES, st.text(max_size=30))
def test_whatsapp_gives_every_sender_and_time(system, locale, notes, chatter):
    stamp, attached = (IOS if system == "ios" else ANDROID)[locale]
    opening = (LTR + "[{}] " if system == "ios" else "{} - ").format
    lines, expected = [opening(stamp(notes[0][0])) + "Messages are end-to-end encrypted."], []
    for number, (t, sender) in enumerate(notes):
        name = f"PTT-{t:%Y%m%d}-WA{number:04}.opus"
        if system == "ios":
            name = f"{number:08}-AUDIO-{t:%Y-%m-%d-%H-%M-%S}.opus"
        lines.append(f"{opening(stamp(t))}Eve: look: {name}\n{chatter}\n[09:30, 31/12/2014] X: y")
        lines.append(f"{opening(stamp(t))}{sender}: {LTR}{attached.format(name)}")
        t = t.replace(microsecond=0, second=t.second if system == "ios" else 0)
        expected.append((name, sender, t.isoformat(), False, ""))
    text = "\r\n".join(lines)
    assert whatsapp.is_log(text.encode()[:512])
    assert list(whatsapp.messages(text)) == expected


@given(st.text("0123[]/.:, -<>()APM\n", max_size=80))
def test_any_text_is_survived(text):
    first = "1/2/22, 10:00 - A: PTT-20220201-WA1.opus (x)\n"
    assert next(whatsapp.messages(first + text)).sender == "A"


@pytest.mark.parametrize(
    ("name", "more", "time"),
    [
        ("note.opus", "", ""),
        ("PTT-20220403-WA0001.opus", "", "2022-04-03T10:00:00"),
        ("PTT-20220304-WA0001.opus", "", "2022-03-04T10:00:00"),
        ("note.opus", "13/04/22, 10:00 - B: hi", "2022-04-03T10:00:00"),
        ("note.opus", "04/01/22, 10:00 - B: hi", "2022-03-04T10:00:00"),
    ],
)
def test_day_and_month_are_told_apart_by_evidence_or_not_at_all(name, more, time):
    (found,) = whatsapp.messages(f"03/04/22, 10:00 - A: {name} (file attached)\n{more}")
    assert found.time == time
    assert ("2022-03-04 or 2022-04-03" in found.doubt) == (not time)


def test_a_caption_is_not_taken_for_the_sender():
    (found,) = whatsapp.messages("[31/12/2022, 11:40:26] A: secret: <attached: 1-VIDEO-2.mp4>")
    assert found.sender == "A"


def post(number, time, sender, **more):
    return {
        "id": number,
        "type": "message",
        "date": time.isoformat(timespec="seconds"),
        "from": sender,
        "from_id": f"user{SENDERS.index(sender or 'Ann')}",
        "file": f"voice_messages/audio_{number}.ogg",
        "media_type": "voice_message",
        "text": ["secret", {"type": "bold", "text": "words"}],
    } | more


@pytest.mark.parametrize("whole_account", [False, True])
@given(NOTES)
def test_telegram_gives_every_sender_and_time(whole_account, notes):
    posts = [post(number, *note) for number, note in enumerate(notes)]
    service = {"id": 0, "type": "service", "actor": "Ann", "action": "phone_call"}
    export = {"name": "Chat", "type": "private_group", "messages": [service, *posts]}
    if whole_account:
        lists = [{"list": [export | {"messages": part}]} for part in (posts[:2], posts[2:])]
        export = {"about": "Your data.", "chats": lists[0], "left_chats": lists[1]}
    assert list(telegram.messages(json.dumps(export).encode())) == [
        (one["file"], one["from"], one["date"], False, "") for one in posts
    ]


def test_telegram_forwards_namesakes_and_deleted_accounts(tmp_path):
    time, folder = datetime(2023, 1, 2), tmp_path / "ChatExport"
    (folder / "voice_messages").mkdir(parents=True)
    posts = [
        post(0, time, "Ann", forwarded_from=None),
        post(1, time, "Ann", from_id="user9"),
        post(2, time, None),
        post(1, time - timedelta(1), "~ J", forwarded_from="Ann"),
    ]
    for number, one in enumerate(posts[:3]):
        (folder / one["file"]).write_bytes(bytes([number, 0]))
    (folder / "result.json").write_text(json.dumps({"messages": posts}))
    assert [(e.sender, e.forwarded) for e in list_files(tmp_path)[1:]] == [
        ("Ann (user0)", True),
        ("Ann (user9)", False),
        ("user0", False),
    ]
    (folder / "result.json").write_text(json.dumps({"messages": posts})[:-9])
    assert "damaged" in list_files(tmp_path)[0].doubt


def test_whatsapp_forwards_show_by_name_or_by_an_earlier_copy(tmp_path):
    notes = {
        "PTT-20220828-WA0001.opus": ("A", b"\0a"),
        "PTT-20220828-WA0002.opus": ("B", b"\0a"),
        "AUD-20220828-WA0003.opus": ("B", b"\0b"),
        "PTT-20220828-WA0004.opus": ("A", b"\0a"),
    }
    lines = []
    for minute, (name, (sender, data)) in enumerate(notes.items()):
        (tmp_path / name).write_bytes(data)
        lines.append(f"8/28/22, 1:0{minute} PM - {sender}: {name} (file attached)\n")
    (tmp_path / "WhatsApp Chat with B.txt").write_text("".join(lines))
    found = {entry.path: entry.forwarded for entry in list_files(tmp_path)}
    assert [found[name] for name in notes] == [False, True, True, False]


def test_an_export_goes_through_the_commands(tmp_path):
    notes = []
    for number in range(6):
        soundfile.write(file := tmp_path / f"{number}.flac", speech(2, number), 16000)
        notes.append((file, "AB"[number % 2], datetime(2022, 3, 4 + number, 13, 5, 9)))
    names = write_export(export := tmp_path / "export.zip", notes)
    (labels := tmp_path / "labels.csv").write_text(f"path,room\n{names[notes[0][0]]},hall\n")
    expected = {f"export.zip/{names[file]}": (who, time.isoformat()) for file, who, time in notes}

    earmark("devices", export, "--labels", labels, "-o", out := tmp_path / "out")
    earmark("assign", out / "devices/model", export, "-o", again := tmp_path / "again")
    for folder in (out, again):
        used = [row for row in rows(folder / "recordings.csv") if row["status"] == "used"]
        assert {row["path"]: (row["sender"], row["time"]) for row in used} == expected
    assert "2 of them archives or chat logs" in (out / "devices/summary.txt").read_text("utf-8")
    assert "data:audio/" in (out / "devices/report.html").read_text("utf-8")
