"""Plans, keys, tasks, shards, gathers and the in-process runner. It knows no science."""
