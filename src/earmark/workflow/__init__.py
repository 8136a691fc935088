"""Running a plan of steps, under Snakemake or in this process."""
