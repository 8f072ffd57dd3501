"""The models that users call by name. Each docstring and annotation is shown as help."""
