"""Giving out images: to an annotator for their own cards, to an admin's page, and into an export."""

import hashlib
from collections.abc import Iterable
from typing import Any

from eyetoeye.api.base import WorkspaceBase, store_of
from eyetoeye.model.image import DATA_URL, HASH_PREFIX, decoded, image_part, image_urls, with_images
from eyetoeye.model.item import Item
from eyetoeye.model.person import Person
from eyetoeye.store import crowd_workers, images
from eyetoeye.store.access import Store


def card_address(token: str, url: str) -> str:
    """Below /api/image/. It is new for each assignment, and tells neither the file nor the side."""
    return f"{token}/{hashlib.sha256(f'{token} {url}'.encode(errors='replace')).hexdigest()[:32]}"


def on_card(workspace: WorkspaceBase, person: Person, address: str) -> tuple[str, bytes] | None:
    """The media type and bytes at a `card_address`. None unless the card is the person's to see."""
    store, token = store_of(workspace), address.partition("/")[0]
    found = images.assigned_item(store, token, None if person.admin else person.name)
    found = found or crowd_workers.practice_item(store, token, person.name)
    if not found or not person.may_label(found[0]):
        return None
    item = found[1]
    for url in image_urls(item.prompt, item.reference, *item.responses):
        if card_address(token, url) == address:
            whole = _data_urls(store, [url]).get(url, url)
            return (start[1], decoded(whole)) if (start := DATA_URL.match(whole)) else None
    return None


def _data_urls(store: Store, urls: Iterable[str]) -> dict[str, str]:
    hashes = [url for url in urls if url.startswith(HASH_PREFIX)]
    return images.data_urls(store, hashes) if hashes else {}


def inlined(store: Store, content: Any) -> Any:
    """A text or a conversation, with a data URL in place of each stored image's hash."""
    found = _data_urls(store, image_urls(content))
    return with_images(content, lambda url: image_part(found.get(url, url)))


def inlined_item(store: Store, item: Item) -> Item:
    return item.changed(lambda content: inlined(store, content))
