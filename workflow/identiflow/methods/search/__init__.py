"""The one search for the best fit: starts, then rounds of independent searches until they agree."""
