"""Twenty kinds of scene that the `default` model was not developed on.

They are a fair test only while nobody tunes the model on them. To keep it so, do not read `kinds.py` or a generated
folder while you change the model.
"""
