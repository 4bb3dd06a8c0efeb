"""A person at the table: what the terminal game and the notebook's table are made of."""
