"""How configs and checkpoints name networks."""

from rummy_agents.user_code.importing import class_path
from rummy_agents.user_code.isolation import plain_name

FEATURES, CARDS, PLANES = BUILT_IN = "features", "cards", "planes"
PLANES_CLASS = "rummy_training.learning.planes:Planes"
"""An ordinary torch network, whose class comes with the package."""
_CLASSES = {"rummy_training.learning.cards:Cards": CARDS, PLANES_CLASS: PLANES}


def network_name(network: type) -> str:
    if class_path(network) is None:
        return f"<{network.__name__} in Python>"
    text = f"{plain_name(network.__module__)}:{network.__qualname__}"
    return _CLASSES.get(text, text)
