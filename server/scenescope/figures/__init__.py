"""From a belief to a picture. What to draw is decided here, once; the browser and matplotlib only stroke it.

`view` says what is wanted, `overlay` builds it from `primitives` in the world, `projection` takes those to pixels,
and `structures` lays out the trees. `export` paints them with matplotlib, which nothing else here imports.
"""
