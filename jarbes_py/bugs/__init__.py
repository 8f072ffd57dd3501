"""BUGS as text: rendering scripts, their nodes, and the files of data and draws."""
