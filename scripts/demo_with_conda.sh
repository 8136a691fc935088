#!/usr/bin/env bash
# Run the demo with every job in a conda environment from envs/, and check that it gives the local
# run's clusters and that no job can reach the launching environment's packages.
#
#   scripts/demo_with_conda.sh SCRATCH_DIR [more arguments for `earmark demo`]
#
# Needs `conda` and `earmark` on the PATH.
set -euo pipefail
mkdir -p "$1"
scratch=$(realpath "$1")
shift
conda_run=(-- --sdm conda --conda-prefix "$scratch/envs")

earmark demo -o "$scratch/conda" "$@" "${conda_run[@]}"
earmark demo -o "$scratch/local" "$@"
if grep -L "$scratch/envs" "$scratch"/conda/work/logs/*.log | grep .; then
    echo "These jobs ran outside conda." && exit 1
fi
for table in devices/clusters.csv voices/groups.csv; do
    cmp <(cut -d, -f1,2 "$scratch/conda/$table") <(cut -d, -f1,2 "$scratch/local/$table")
done

# typer is installed beside `earmark` and is in no file of envs/, so a job must fail to import it.
printf 'import typer\n\ndef feature(samples, rate):\n    return samples[:4]\n' >"$scratch/leak.py"
if earmark demo -o "$scratch/conda" --set method=leak \
    --set "features.leak.function=$scratch/leak.py:feature" "${conda_run[@]}" 2>"$scratch/leak.log"; then
    echo "A job imported a package of the launching environment." && exit 1
fi
grep -q "No module named 'typer'" "$scratch/leak.log"
echo "The clusters are the same, and nothing leaked."
