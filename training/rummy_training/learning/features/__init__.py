"""The one-seat learner of the `features` network. It is frozen, so a newcomer can skip it."""
