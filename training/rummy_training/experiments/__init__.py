"""What needs both training and tournaments: sweeps, best responses and the demo."""
