"""The `planes` network in numpy, for fast training. `rummy_training.Planes` is its definition."""
