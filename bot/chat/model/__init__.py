"""An optional language model, for what the reader lacks the words for."""
