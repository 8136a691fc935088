"""The demo's recordings, which must exist before a run can list them."""

from __future__ import annotations

from pathlib import Path

from earmark.files.atomic import staged
from earmark.workflow.digest import code_digest


def prepare_demo(out: Path) -> Path:
    """Synthesise the demo corpus under `out`, unless this code has already."""
    name, version = "synthetic-demo", code_digest("earmark.simulate.demo")
    if not (out / name / f".{version}").exists():
        from earmark.simulate.demo import write_demo

        with staged(out, name) as stage:
            write_demo(stage / name)
            (stage / name / f".{version}").touch()
    return out / name
