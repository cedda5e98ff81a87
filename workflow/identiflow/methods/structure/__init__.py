"""Structural identifiability in exact arithmetic (Sedoglavic 2002)."""
