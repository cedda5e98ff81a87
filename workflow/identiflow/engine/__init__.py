"""Plans, task tables, shards and gathered datasets."""
