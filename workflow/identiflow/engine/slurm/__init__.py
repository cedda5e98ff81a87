"""What identiflow asks of SLURM itself, beside Snakemake's executor."""
