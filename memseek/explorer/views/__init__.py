"""Each view takes a Visit, and returns a page or a redirect."""
