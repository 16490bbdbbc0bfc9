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
    """Returns whether all have it now. `note` is given each name to add to `reached`."""
    from apprise import Apprise, AppriseAsset, NotifyFormat  # Slow to import, and seldom needed.

    sent = []
    # Its own limit runs in a few threads that all addresses share, and that an exit waits for.
    for place, service in enumerate(Apprise(address, asset=AppriseAsset(service_timeout=0))):
        service.socket_read_timeout = max(service.socket_read_timeout, _READ_SECONDS)
        notify = partial(Apprise(service).notify, body, title, body_format=NotifyFormat.TEXT)
        recipients = _Recipients(service, place, reached, note)
        try:
            sent.append(within(_SECONDS_EACH * len(service), partial(recipients.try_all, notify)))
        except TimeoutError:
            sent.append(False)
    return bool(sent) and all(sent)


class _Recipients:
    """Tells a plugin who has the message already, which Apprise forgets after each call."""

    def __init__(
        self, service: Any, place: int, reached: Collection[str], note: Callable[[str], None]
    ) -> None:
        self._service, self._place, self._reached, self._note = service, place, set(reached), note
        self._tried: set[str] = set()
        self._passed_over: set[str] = set()
        service.is_delivered, service.mark_delivered = self._is_delivered, self._mark_delivered

    def try_all(self, notify: Callable[[], object]) -> bool:
        """Some plugins, such as that for mail, stop at a recipient that fails. This goes on."""
        sent = ended = bool(notify())
        while not ended and self._tried - self._reached - self._passed_over:
            self._passed_over |= self._tried
            ended = bool(notify())
        return sent

    def _is_delivered(self, key: object, per_message: bool = False) -> bool:
        name = self._name(key, per_message)
        if not _means_everyone(key):
            self._tried.add(name)
        return name in self._reached or name in self._passed_over

    def _mark_delivered(self, key: object, per_message: bool = False) -> None:
        if not (_means_everyone(key) and self._passed_over):
            self._reached.add(name := self._name(key, per_message))
            self._note(name)

    def _name(self, key: object, per_message: bool) -> str:
        """The same in every process. A long message may go in pieces, each with its own slot."""
        slot = self._service._slot(None if _means_everyone(key) else [key], per_message)
        return hashlib.sha256(repr((self._place, slot)).encode()).hexdigest()[:16]


def _means_everyone(key: object) -> bool:
    return type(key) is object
