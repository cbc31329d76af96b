"""From a belief to a picture. What to draw is decided here, once; the browser and matplotlib only stroke it.

`view` says what is wanted, `overlay` builds it from `primitives` in the world, `projection` takes those to pixels,
and `structures` lays out the trees. For a file, `sheets` arranges these as `parts`, which `painter` paints as vectors
and `film` as pixels. A `chart` is a 2D plot, for `chart_painter` or the page. Only the painters, `film`, `export` and
`timeline_plot` import matplotlib.
"""
