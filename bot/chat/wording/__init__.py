"""Everything the bots say: a catalogue per language, and the voice that fills it in."""
