"""How true effects differ between studies."""
