"""The names of the files that users get, relative to the output folder."""

RECORDINGS = "recordings.csv"

DEVICES_FILES = ["devices/clusters.csv", "devices/summary.txt", "devices/run.json"]
DEVICES_REPORT = "devices/report.html"
DEVICES_MODEL = "devices/model"
DEVICES = [*DEVICES_FILES, DEVICES_REPORT, DEVICES_MODEL]

EXPERIMENT_SUMMARY = "experiment/summary.txt"
EXPERIMENT_FILES = [
    f"experiment/{name}"
    for name in (
        "table.csv",
        "table.md",
        "table.tex",
        "kernels.csv",
        "sweep.csv",
        "runs.csv",
        "methods.png",
        "fusions.png",
        "methods.pdf",
        "fusions.pdf",
    )
]
EXPERIMENT_CONFUSION = "experiment/confusion"
EXPERIMENT = [EXPERIMENT_SUMMARY, *EXPERIMENT_FILES, EXPERIMENT_CONFUSION]

VOICES_FILES = [
    f"voices/{name}" for name in ("groups.csv", "dendrogram.nwk", "summary.txt", "run.json")
]
VOICES_SHOWN = [
    f"voices/{name}"
    for name in (
        "classifiers.csv",
        "distances.csv",
        "rules.txt",
        "dendrogram.png",
        "tree.png",
        "report.html",
    )
]
VOICES_MODEL = "voices/model"
VOICES = [*VOICES_FILES, *VOICES_SHOWN, VOICES_MODEL]

CALIBRATION_FILES = [
    f"calibration/{name}" for name in ("model.json", "arrays.npz", "metrics.csv", "summary.txt")
]
CALIBRATION_FIGURES = ["calibration/det.png", "calibration/tippett.png"]
CALIBRATION = [*CALIBRATION_FILES, *CALIBRATION_FIGURES]

OF_TASK = {
    "devices": DEVICES,
    "experiment": EXPERIMENT,
    "voices": VOICES,
    "calibration": CALIBRATION,
}
