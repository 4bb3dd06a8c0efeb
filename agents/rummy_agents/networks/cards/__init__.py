"""The `cards` network, which learns a game from the observation, the mask and the rules alone."""
