"""Results as documents, written as text, Markdown, HTML or LaTeX."""
