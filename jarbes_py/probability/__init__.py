"""Statistics on plain arrays: priors, links, exact conditionals and weighted regression."""
