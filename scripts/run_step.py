"""Every rule's script, on a cluster or in an environment: run the step that it was given."""

import importlib.util
import sys
from pathlib import Path

job = snakemake.params.job

# Snakemake appends its own search path. In a conda environment that would hide a missing
# package, so keep only this interpreter's libraries, and load Earmark from where it lies.
if sys.prefix != job.prefix:
    sys.path[:] = [entry for entry in sys.path if Path(entry).is_relative_to(sys.prefix)]
spec = importlib.util.spec_from_file_location("earmark", Path(job.package, "__init__.py"))
sys.modules["earmark"] = importlib.util.module_from_spec(spec)

run_job = importlib.import_module("earmark.workflow.job").run_job
sys.exit(run_job(job.step, job.out, snakemake.log[0], snakemake.threads))
