"""Small experiments on the model, each a function from a few sliders to charts and numbers.

`definition` says what an experiment is, `cubes` is the scene that chapter 4's share, and `results` runs and saves them.
"""
