"""One folder for each feature: its replies, its sentences, and its words in each language."""
