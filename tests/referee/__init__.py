"""A second, slow statement of the rules, and the comparison of the engine with it.

`melds`, `double`, `robbers`, `tiny`, `program` and `endings` state the rules and import nothing
from the engine. The other modules reach the engine through its public names only.
"""
