"""Sends a message to an Apprise address, which may stand for several recipients."""

import hashlib
import logging
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from paceline_core.waiting import within

logging.getLogger("apprise").setLevel(logging.CRITICAL)  # Its messages quote the secret addresses.

# Apprise allows 4 s. A service that is only slow would then get the message at every try.
_READ_SECONDS = 20
_SECONDS_EACH = 60  # For all of one recipient's exchange, should its replies trickle.


def send(
    address: str, title: str, body: str, reached: Collection[str], note: Callable[[str], None]
) -> bool:
    """Returns whether all have it now. `note` has to add a recipient's name to `reached`."""
    from apprise import Apprise, AppriseAsset, NotifyFormat  # Slow to import, and seldom needed.

    sent = []
    # Its own limit runs in a few threads that all addresses share, and that an exit waits for.
    for place, service in enumerate(Apprise(address, asset=AppriseAsset(service_timeout=0))):
        service.socket_read_timeout = max(service.socket_read_timeout, _READ_SECONDS)
        _remember_recipients(service, place, reached, note)
        notify = partial(Apprise([service]).notify, body, title, body_format=NotifyFormat.TEXT)
        try:
            sent.append(bool(within(_SECONDS_EACH * max(len(service), 1), notify)))
        except TimeoutError:
            sent.append(False)
    return bool(sent) and all(sent)


def _remember_recipients(
    service: Any, place: int, reached: Collection[str], note: Callable[[str], None]
) -> None:
    """A plugin asks who has the message already, but Apprise forgets that after each call."""
    # A mail server takes one mail for all its copies. If it refuses one address, Apprise reports
    # a failure although the others have it, so such a mail is offered only once.
    has_copies = hasattr(service, "smtp_host") and bool(service.cc or service.bcc)

    def name_of(key: object, per_message: bool) -> str:
        """The same in every process. A long message may go in pieces, each with its own slot."""
        slot = service._slot(None if _means_everyone(key) else [key], per_message)
        return hashlib.sha256(repr((place, slot)).encode()).hexdigest()[:16]

    def is_delivered(key: object, per_message: bool = False) -> bool:
        delivered = name_of(key, per_message) in reached
        if has_copies and not _means_everyone(key):
            mark_delivered(key, per_message)
        return delivered

    def mark_delivered(key: object, per_message: bool = False) -> None:
        if (name := name_of(key, per_message)) not in reached:
            note(name)

    service.is_delivered, service.mark_delivered = is_delivered, mark_delivered


def _means_everyone(key: object) -> bool:
    return type(key) is object
