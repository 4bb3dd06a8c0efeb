"""What needs both training and tournaments: best responses and the demo."""
