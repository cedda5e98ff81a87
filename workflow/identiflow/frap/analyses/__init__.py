"""The analyses that only FRAP has."""
