"""The `earmark` command. Everything heavy is imported only once the arguments are understood."""

import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from earmark import commands
from earmark.collector import collect_rarely
from earmark.cores import count_cores
from earmark.errors import explain
from earmark.files.given import audio_input, voices_input
from earmark.version import __version__

app = typer.Typer(
    help="Group unlabelled recordings by the phone that made them, and by voice.",
    epilog="Exit status: 0 done, 2 bad input or config, 1 anything else.",
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    add_completion=False,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
workflow_command = app.command(epilog="Arguments after -- go to Snakemake.")

Audio = Annotated[
    list[str], Argument(metavar="INPUT...", help="Recordings: files, folders or zip archives.")
]
Model = Annotated[Path, Argument(metavar="MODEL_DIR", help="The model/ folder of an earlier run.")]
Inputs = Annotated[
    list[str],
    Argument(metavar="INPUT...", help="Recordings (files, folders, zips), or series files."),
]
Out = Annotated[str, Option("--out", "-o", metavar="OUT", help="Folder for the results.")]
Labels = Annotated[str | None, Option(metavar="CSV", help="A labels file, or `folders`.")]
Cores = Annotated[
    str | None, Option("--cores", "-c", metavar="N", help="Cores to use; all by default.")
]
ConfigFile = Annotated[
    str | None,
    Option("--config", metavar="FILE", help="Settings in YAML, or a shipped config's name."),
]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="SECTION.KEY=VALUE", help="One setting; may be repeated."),
]
Profile = Annotated[
    str | None, Option(metavar="NAME", help="local, slurm, or a Snakemake profile of your own.")
]
Method = Annotated[str | None, Option(metavar="NAME", help="channel (the default), fusion3, ...")]
Own = Annotated[str | None, Option("--method", metavar="NAME", help="A feature of your own.")]
Groups = Annotated[int | None, Option(metavar="N", min=1, help="Number of groups, if you know it.")]
DryRun = Annotated[bool, Option("--dry-run", "-n", help="List the jobs, and run none.")]
Devices = Annotated[
    int | None, Option(metavar="N", min=1, help="Number of phones, if you know it.")
]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"earmark {__version__}")
        raise typer.Exit


def _print_summary(summary: str, **_: Any) -> None:
    if summary:
        print(summary)


@app.callback(result_callback=_print_summary)
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def _workflow(task: str, context: typer.Context, **given: Any) -> str:
    options = context.params
    config = commands.configure(options["config"], options["set_"], out=options["out"], **given)
    extra = context.obj + ["--dry-run"] * options["dry_run"]
    return commands.run_workflow(task, config, options["cores"], options["profile"], extra)


@workflow_command
def demo(
    context: typer.Context, out: Out, cores: Cores = None, config: ConfigFile = None,
    set_: Set = None, profile: Profile = None, dry_run: DryRun = False,
) -> str:  # fmt: skip
    """Run on synthetic voices and simulated phones."""
    return _workflow("all", context, audio="", series=[])


@workflow_command
def case(
    context: typer.Context, audio: Audio, out: Out,
    references: Annotated[
        str | None, Option(metavar="DIR", help="A subfolder of recordings for each seized handset.")
    ] = None,
    labels: Labels = None,
    calibration: Annotated[
        str | None, Option(metavar="DIR", help="The output of `calibrate`, for ratios.")
    ] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="The case's title or number.")] = None,
    examiner: Annotated[str | None, Option(metavar="TEXT", help="Who answers for it.")] = None,
    cores: Cores = None, config: ConfigFile = None,
    set_: Set = None, profile: Profile = None, dry_run: DryRun = False,
) -> str:  # fmt: skip
    """Name each note's handset, and find who uses which phones."""
    given = {"references": references, "labels": labels, "calibration": calibration}
    given |= {"report.title": title, "report.examiner": examiner}
    return _workflow("case", context, **audio_input(audio), **given)


@workflow_command
def devices(
    context: typer.Context, audio: Audio, out: Out, devices: Devices = None,
    method: Method = None,
    labels: Labels = None, cores: Cores = None, config: ConfigFile = None,
    set_: Set = None, profile: Profile = None, dry_run: DryRun = False,
) -> str:  # fmt: skip
    """Cluster recordings by the phone that made them."""
    given = {"devices": devices, "method": method, "labels": labels}
    return _workflow("devices", context, **audio_input(audio), **given)


@workflow_command
def timeline(
    context: typer.Context, audio: Audio, out: Out, cores: Cores = None,
    config: ConfigFile = None, set_: Set = None, profile: Profile = None, dry_run: DryRun = False,
) -> str:  # fmt: skip
    """Find where inside each recording the phone changes."""
    return _workflow("timeline", context, **audio_input(audio))


@workflow_command
def experiment(
    context: typer.Context, audio: Audio, out: Out, labels: Labels = None,
    devices: Devices = None, cores: Cores = None, config: ConfigFile = None,
    set_: Set = None, profile: Profile = None, dry_run: DryRun = False,
) -> str:  # fmt: skip
    """Score every method on labelled recordings."""
    return _workflow("experiment", context, **audio_input(audio), labels=labels, devices=devices)


@workflow_command
def voices(
    context: typer.Context, inputs: Inputs, out: Out,
    groups: Groups = None, method: Own = None,
    labels: Labels = None, cores: Cores = None, config: ConfigFile = None,
    set_: Set = None, profile: Profile = None, dry_run: DryRun = False,
) -> str:  # fmt: skip
    """Group voices, and learn readable rules for them."""
    given = {"voices.groups": groups, "method": method, "labels": labels}
    return _workflow("voices", context, **voices_input(inputs), **given)


@workflow_command
def calibrate(
    context: typer.Context, audio: Audio, out: Out, labels: Labels = None, cores: Cores = None,
    method: Own = None,
    config: ConfigFile = None, set_: Set = None, profile: Profile = None, dry_run: DryRun = False,
) -> str:  # fmt: skip
    """Learn likelihood ratios from labelled recordings."""
    return _workflow("calibration", context, **audio_input(audio), labels=labels, method=method)


@app.command()
def assign(
    model: Model,
    inputs: Inputs,
    out: Out,
    cores: Cores = None,
    config: ConfigFile = None,
    set_: Set = None,
) -> str:
    """Place new recordings or voices with a saved model."""
    from earmark.casework.assign import assign

    settings = commands.configure(config, set_, out=out)
    return assign(model, inputs, settings, count_cores(cores), commands.typed_line())


@app.command()
def verify(
    model: Annotated[
        Path, Argument(metavar="CASE_OUT|MODEL_DIR", help="The OUT of `case`, or a voices model.")
    ],
    inputs: Inputs, out: Out, labels: Labels = None,
    cores: Cores = None, config: ConfigFile = None, set_: Set = None,
) -> str:  # fmt: skip
    """Check exhibits against a case, or voiceprints against a saved grouping."""
    from earmark.casework.verify import verify

    settings = commands.configure(config, set_, out=out, labels=labels)
    return verify(model, inputs, settings, count_cores(cores), commands.typed_line())


@app.command()
def compare(
    questioned: Annotated[Path, Argument(help="A recording, or a folder or zip of them.")],
    reference: Annotated[Path, Argument(help="A recording, or a folder or zip of them.")],
    out: Out,
    calibration: Annotated[
        Path | None, Option(metavar="DIR", help="The output of `calibrate`.")
    ] = None,
    method: Own = None,
    cores: Cores = None,
    config: ConfigFile = None,
    set_: Set = None,
) -> str:
    """Score questioned against reference recordings."""
    from earmark.casework.compare import compare

    settings, count = commands.configure(config, set_, out=out, method=method), count_cores(cores)
    return compare(questioned, reference, settings, calibration, count, commands.typed_line())


@app.command()
def simulate(
    speech: Annotated[
        Path, Argument(metavar="SPEECH_DIR", help="A subfolder or a file per speaker.")
    ],
    out: Out,
    preset: Annotated[
        str,
        Option(
            metavar="NAME",
            help="small, studio, twins, field, messenger, processed, case, one or wild; "
            "or an everyday case: owners, crossed, burners, household, ring or siblings.",
        ),
    ] = "small",
    set_: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Change a condition, such as codec=opus."),
    ] = None,
    microphones: Annotated[
        Path | None, Option(metavar="DIR", help="Impulse responses of microphones.")
    ] = None,
    rooms: Annotated[Path | None, Option(metavar="DIR", help="Impulse responses of rooms.")] = None,
    noise: Annotated[Path | None, Option(metavar="DIR", help="Recordings of noise.")] = None,
    seed: Annotated[int, Option(min=0, help="Another seed gives other phones and rooms.")] = 0,
    cores: Annotated[str | None, Option("--cores", hidden=True)] = None,
) -> str:
    """Build a labelled corpus of simulated phones."""
    from earmark.simulate.conditions import choose_conditions
    from earmark.simulate.speech import simulate

    conditions = choose_conditions(preset, set_ or [])
    count = simulate(speech, Path(out), conditions, seed, microphones, rooms, noise)
    return (
        f"{count} recordings through simulated phones are in {Path(out, 'audio')}, "
        "beside labels.csv."
    )


@app.command()
def clean(
    out: Annotated[Path, Argument(metavar="OUT", help="The folder of an earlier run.")],
) -> str:
    """Delete a run's intermediate files; results stay."""
    from earmark.files.folder import clean
    from earmark.workflow.rules import read_rules

    rules = read_rules(commands.configure(None, None))
    return f"Freed {clean(out, rules) / 2**20:.0f} MB in {out}."


def main() -> None:
    collect_rarely()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    own, extra = commands.split_arguments(sys.argv[1:])
    interruptions = []

    def interrupt(*_: Any) -> None:
        """Note it, as Snakemake and typer both catch the exception."""
        interruptions.append(True)
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        app(own, prog_name="earmark", obj=extra)
    except BaseException as error:
        if isinstance(error, SystemExit) and not interruptions:
            raise
        status, message = explain(KeyboardInterrupt() if interruptions else error)
        print(f"Error: {message}", file=sys.stderr)
        sys.exit(status)
