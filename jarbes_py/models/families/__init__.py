"""Models with likelihoods of their own: of baseline risk, and of arm means."""
