"""Rooms: opening them from any format, labelling them, and writing them out again. docs/rooms.md is the manual."""
