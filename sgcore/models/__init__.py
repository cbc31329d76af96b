"""Models of scenes, each whole in its own folder."""
