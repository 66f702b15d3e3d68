"""The object that users hold, and its parts."""
