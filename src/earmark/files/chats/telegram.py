"""Telegram Desktop's `result.json`, for one chat or for all of an account's."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from earmark.files.chats.message import Message


def messages(data: bytes) -> Iterator[Message]:
    """Raises `ValueError` for a file that is no JSON."""
    posts: list[dict[str, Any]] = []

    def keep(item: dict[str, Any]) -> None:
        """Both layouts hold the same messages, at different depths."""
        if isinstance(item.get("file"), str) and ("from" in item or "from_id" in item):
            posts.append(item)

    json.loads(data, object_hook=keep)
    accounts = defaultdict(set)
    for post in posts:
        accounts[_text(post, "from")].add(_text(post, "from_id"))
    for post in posts:
        name, account = _text(post, "from"), _text(post, "from_id")
        if name and account and len(accounts[name] - {""}) > 1:  # two people of one name
            name = f"{name} ({account})"
        try:
            time, doubt = datetime.fromisoformat(_text(post, "date")).isoformat(), ""
        except ValueError:
            time, doubt = "", "its message has no readable time"
        forwarded = "forwarded_from" in post or "saved_from" in post  # null for a deleted account
        yield Message(post["file"].replace("\\", "/"), name or account, time, forwarded, doubt)


def _text(post: dict[str, Any], field: str) -> str:
    return str(post.get(field) or "")
