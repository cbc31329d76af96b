"""Exports. An `order` says what is wanted, `footage` supplies the moments, and `publish` hands both to a writer.

The writers are `stills`, `video`, `offline` (one HTML file) and `table` (CSV). What they draw is decided in `figures`.
"""
