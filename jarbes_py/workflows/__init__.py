"""Work that takes several fits."""
