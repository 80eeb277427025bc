"""Text input and output for all three problems. It contains no file format of any problem."""
