"""Frames that come one at a time from the user's own program: particles to log, or detections to filter."""
