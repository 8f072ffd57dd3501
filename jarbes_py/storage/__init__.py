"""A fit as ArviZ holds it, and as a file."""
