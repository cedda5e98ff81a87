"""Which experiment would narrow an interval, and by how much."""
