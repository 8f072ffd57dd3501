"""From the bytes of a file to cells, with no thought of what they mean."""
