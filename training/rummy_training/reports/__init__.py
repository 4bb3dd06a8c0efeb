"""Each result as one document, and a writer for each format."""
