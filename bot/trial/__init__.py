"""The door of `lq try`: the real conversation, cards and timers, with no server."""
