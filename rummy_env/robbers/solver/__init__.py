"""The exact table solver. `laying` and `opening` put the questions, and `search` answers."""
