"""Exact structure inference, moves, the filters and their summaries."""
