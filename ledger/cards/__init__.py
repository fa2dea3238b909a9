"""A card is one question to one person about one exact thing."""
