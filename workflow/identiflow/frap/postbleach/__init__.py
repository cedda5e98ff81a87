"""The profile that a bleach left, fitted to an image."""
