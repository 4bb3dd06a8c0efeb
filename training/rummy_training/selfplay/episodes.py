"""The results of the policy's seats in finished games, in all and against each opponent."""

import numpy as np

from rummy_env.kernels.jit import Array
from rummy_training.selfplay.settings import SELF
from rummy_training.selfplay.steps import EPISODE

_OWN, _NOBODY = 0, -1


class Episodes:
    def __init__(self) -> None:
        self._labels = {SELF: _OWN}  # A lineup renumbers its agents, but these numbers stay.
        self._games: list[tuple[Array, ...]] = []

    def name(self, labels: list[str]) -> None:
        """These are the labels of the lineup's agents from now on."""
        numbers = [self._labels.setdefault(label, len(self._labels)) for label in labels]
        self._label_of = np.array([*numbers, _OWN])  # The last entry is that of `Lineup.OWN`.

    def add(self, sitters: Array, players: Array, *results: Array) -> None:
        """`results` are the fields of `EPISODE`, each by game and seat."""
        self._games.append((self._label_of[sitters], players, *results))

    def take(self) -> tuple[Array, dict[str, Array]]:
        """`Steps.episodes` and `Steps.against` for the games since the last call."""
        games, self._games = self._games, []
        if not games:
            return np.zeros(0, EPISODE), {}
        labels, players, *results = map(np.concatenate, zip(*games, strict=True))
        labels[np.arange(labels.shape[1]) >= players[:, None]] = _NOBODY
        episodes, own = np.asarray(np.rec.fromarrays(results, EPISODE), EPISODE), labels == _OWN
        against = {}
        for label, number in self._labels.items():
            others = np.count_nonzero(labels == number, axis=1) - (number == _OWN)
            if others.any():
                against[label] = episodes[own & (others > 0)[:, None]]
        return episodes[own], against
