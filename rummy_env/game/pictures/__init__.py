"""One position as text, and as shapes for a picture. `render` offers these to users."""
