#!/bin/bash
#SBATCH --job-name=jacobi
#SBATCH --ntasks=4
#SBATCH --time=10

# From the checkout, which every host must see:  sbatch examples/jacobi.sbatch
set -e
./nm4j classpath >/dev/null # Builds the tool if need be: once here, and not on every host.

# -K1 ends the job when a rank fails. Use --mpi=pmi2 where "srun --mpi=list" shows no pmix.
srun --mpi=pmix -K1 ./nm4j exec -Xmx512m examples/Jacobi.java 32
