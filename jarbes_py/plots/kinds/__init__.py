"""One module for each kind of plot. Its docstring is the caption in a report."""
