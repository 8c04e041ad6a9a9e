#!/usr/bin/env bash
# One run over several Slurm tasks. Each task takes its shard from SLURM_PROCID.
#   sbatch --ntasks=4 scripts/cluster/slurm.sh SCENARIO.toml [flags of `sockbot run`]
# `sockbot` must be on the PATH, and the working folder shared between the nodes.
#SBATCH --job-name=sockbot
set -euo pipefail

results="sockbot-$SLURM_JOB_ID"
mkdir "$results"
# A shard's own verdict does not end the others; the merge gives the verdict, and refuses a missing shard.
srun --kill-on-bad-exit=0 sockbot run "$@" --quiet --start-at "$(($(date +%s) + ${START_DELAY:-10}))" \
  --summary "$results/shard-{shard}.json" >"$results/shards.txt" || true
sockbot merge "$results"/shard-*.json --summary "$results/summary.json" --report "$results/report.html"
