"""The kinds of bias."""
