"""A cache for users' texts. `lru_cache` counts entries, and a user chooses how long each is."""

import threading
from collections.abc import Callable


class Memo:
    """Keeps a function's latest texts and results, up to a total number of characters."""

    def __init__(self, function: Callable[[str], str], characters: int) -> None:
        self._function, self._room = function, characters
        self._results: dict[str, str] = {}
        self._lock = threading.Lock()

    def __call__(self, text: str) -> str:
        if (result := self._results.get(text)) is None:
            self._keep(text, result := self._function(text))
        return result

    def _keep(self, text: str, result: str) -> None:
        with self._lock:
            if text not in self._results:
                self._results[text] = result
                self._room -= len(text) + len(result)
            while self._room < 0:
                oldest = next(iter(self._results))
                self._room += len(oldest) + len(self._results.pop(oldest))
