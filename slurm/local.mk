dist_examples_SCRIPTS = slurm/perfectd.sbatch
