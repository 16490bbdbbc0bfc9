import time
from collections import deque

from fastapi import HTTPException

from paceline_backend.db.models import Token


class AuthRateLimiter:
    """Slows the guessing of tokens, address by address."""

    LIMIT, SECONDS = 20, 60

    def __init__(self) -> None:
        self._recent: deque[tuple[float, str, int]] = deque(maxlen=10_000)
        self._proven: set[tuple[str, int]] = set()

    def admit(self, address: str, secret: str, token: Token | None) -> None:
        """A token that worked from this address before still does, whoever else is guessing."""
        if token and (address, token.id) in self._proven:
            return
        since = time.monotonic() - self.SECONDS
        # One wrong token, however often a browser repeats it, is one guess.
        guesses = {guess for at, who, guess in list(self._recent) if at > since and who == address}
        if len(guesses) >= self.LIMIT:
            detail = f"{self.LIMIT} wrong tokens came from your address. Wait a minute."
            raise HTTPException(429, detail, {"Retry-After": str(self.SECONDS)})
        if token:
            self._proven.add((address, token.id))
        elif hash(secret) not in guesses:
            self._recent.append((time.monotonic(), address, hash(secret)))
