"""What every other part needs: safe files, bundled resources, progress and plain wording."""
