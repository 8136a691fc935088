# Snakemake applies this profile to every run of this workflow.
scheduler: greedy # jobs are short: solving for the best order takes longer than it saves
rerun-incomplete: true # a killed run goes on by itself
nolock: true # each run locks its output folder itself, with a lock that cannot outlive it
rerun-triggers: [mtime, code, software-env] # keys cover params and inputs
