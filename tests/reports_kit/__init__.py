"""Made-up games, and the simulation of every interval's coverage."""
