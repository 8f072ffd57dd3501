"""The pieces that several models share."""
