"""A user's torch module as an agent. Only this folder needs torch, and it is imported on demand."""
