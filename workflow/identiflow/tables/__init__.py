"""A file as users saved it, read into named columns."""
