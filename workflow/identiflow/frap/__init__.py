"""All that is FRAP: its solver, curves, images, defaults, analyses and advice."""
