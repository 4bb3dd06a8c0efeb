"""The exact table solver. `laying` puts the questions, and `answers` sees to the rest."""
