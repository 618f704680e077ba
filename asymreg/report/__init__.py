"""Showing results: in a terminal, in a notebook, as plots, as JSON and as web pages."""
