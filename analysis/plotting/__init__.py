"""How results are shown: the figures' style, bands on axes, and tables in HTML and LaTeX."""
