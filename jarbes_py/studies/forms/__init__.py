"""From cells to effects: which form a table has, and what its numbers come to."""
