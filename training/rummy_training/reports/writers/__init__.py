"""One writer for each format. In all of them a user's text stays text."""
