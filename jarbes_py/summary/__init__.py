"""What the draws say: tables, convergence, the evidence for bias, and all of it in words."""
