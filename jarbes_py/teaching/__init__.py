"""Views of a model that help to learn it."""
