"""Users' own code: importing it, telling whether it has changed, and naming it in errors."""
