"""Recovery curves, from the tables that microscopes and ImageJ export."""
