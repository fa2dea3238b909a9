"""What every feature's sentences are made of: words, times, instruments and doubts."""
