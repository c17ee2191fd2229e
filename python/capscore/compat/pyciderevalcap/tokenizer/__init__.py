"""The PTB tokenizer."""
