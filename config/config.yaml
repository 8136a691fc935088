# Every setting, with its default. `snakemake` reads this file; `earmark` reads a copy that you
# pass with --config, and takes single settings with --set section.key=value.

# A folder, zip or file of recordings, or a list. With no audio or series: the demo.
audio: null

# Series files to group as voices, read as one set.
series: []

# A labels CSV, or `folders`. Clustering never sees labels.
labels: null

# For `case`: a folder with a subfolder of recordings for each seized handset.
references: null

# For `case`: the output of `calibrate`, for ratios.
calibration: null

# Folder for the results.
out: results

# channel, mfcc, ivector, gs, dbf, dr, fusion1, fusion2, fusion3 or one of your own.
method: channel

# Number of phones; null estimates it.
devices: null

# Seed of every random choice.
seed: 0

# How files are shared out among jobs. Results do not depend on it.
shards:
  # Most files per job; 1 gives every file its own.
  size: 2048
  # Most decoded audio per job, roughly.
  megabytes: 256
  # Split even a small folder about this many ways.
  at_least: 2

# Cutting long files at pauses; off when both are null.
segments:
  # Cut each file into this many pieces.
  pieces: null
  # Or into pieces of about this length.
  seconds: null

# The default method.
channel:
  # Below this a recording is left unassigned.
  min_confidence: 0.15
  # Recordings that the tree is grown on; all others then join its sessions.
  anchors: 2000

# Framing for voice activity detection and MFCCs.
frames:
  # Length of a Hamming-windowed frame.
  window_ms: 30
  # Share of a frame that the next one covers too.
  overlap: 0.5

# Energy-based voice activity detection.
vad:
  # Frames this far below the loud ones are pauses. Our choice.
  range_db: 30

# Mel-frequency cepstral coefficients.
mfcc:
  # Cepstra per frame; deltas triple them.
  coefficients: 13
  # Mel filters. Our choice.
  filters: 26
  # First-order high-pass. Our choice.
  preemphasis: 0.97
  # Frames to each side for a delta. Our choice.
  delta_reach: 2

# The auto-encoder's input.
context:
  # Frames in the window around each frame. Our choice.
  width: 31
  # DCT coefficients kept per feature: 16 x 39 = 624.
  kept: 16
  # Contexts sampled for training.
  frames: 40000

# The universal background model.
ubm:
  # Gaussians in the background model.
  components: 256
  # EM iterations. Our choice.
  iterations: 20
  # Frames sampled for training.
  frames: 250000
  # Least variance, as a share of the overall one.
  variance_floor: 0.001

# Supervectors of adapted means.
supervector:
  # MAP relevance factor. Our choice.
  relevance: 16

# The total-variability model.
ivector:
  # Length of an i-vector. Our choice.
  rank: 100
  # EM iterations. Our choice.
  iterations: 5
  # Recordings sampled for training.
  recordings: 3000
  # Weight each direction by its variability; false leaves them white. Our choice.
  weighted: true

# The batch-normalised auto-encoder, with ReLU.
autoencoder:
  # Encoder's hidden widths. The depth is our choice.
  hidden: [500, 500]
  # Width of the narrowest layer.
  bottleneck: 39
  # Training steps with Adam. Our choice.
  steps: 300
  # Contexts per step. Our choice.
  batch_size: 256
  # Adam's step size. Our choice.
  learning_rate: 0.001
  # auto takes a GPU if there is one.
  accelerator: auto
  # Fixed here, not by --cores, as rounding depends on it.
  threads: 2

# The kernel for each feature. Our choice.
kernels:
  # For mean MFCCs: cosine or gaussian.
  mfcc: gaussian
  # For i-vectors.
  ivector: cosine
  # For Gaussian supervectors.
  gs: cosine
  # For mean bottlenecks.
  dbf: gaussian
  # For supervectors of bottlenecks.
  dr: cosine
  # Q: the neighbours that set the Gaussian kernel's scale.
  neighbours: 5

# The paper's fusions.
fusion:
  # What fusion1, 2 and 3 fuse.
  features: [gs, dbf]

# The spectral embedding.
spectral:
  # Exact up to this many recordings; further ones are placed by Nystrom's formula.
  anchors: 6000

# k-means on the embedding.
kmeans:
  # Random starts; the best is kept. Our choice.
  starts: 10

# Your features: {NAME: {function: FILE.py:NAME}}, {NAME: {vectors: FILE.csv}} or {NAME: {onnx:
# FOLDER or hf:OWNER/NAME}}.
features: {}

# Your fusions: {NAME: {features: [gs, mine], fusion: 3}}.
methods: {}

# `earmark experiment`.
experiment:
  # Rows of the table. Empty: all methods, your own too.
  methods: []
  # Runs per method, with seeds from `seed` up; training too.
  seeds: 3
  # Also run each method under each of the two kernels.
  both_kernels: true
  # Values to cross, such as {ubm.components: [64, 256], seed: [0, 10]}.
  sweep: {}
  # A paper's [NMI, ACC] by method, printed beside the measured figures and marked so.
  published: {}

# The voice hierarchy.
voices:
  # Number of groups; null estimates it.
  groups: null
  # For audio, unless by voiceprint: mfcc, or the paper's 12 lpc cepstra.
  cepstra: mfcc
  # For series files: table (a series per row) or blocks (a time step per row).
  layout: auto
  # For series tables without a header: first, last or none.
  label_column: auto
  # Column of the labels file; null takes speaker, label, class or else the first.
  label: null
  # dtw, dtw-squared, euclidean, manhattan, canberra, minkowski1 to minkowski10 or, for audio,
  # voiceprint or supervector. auto: voiceprint for audio, dtw for series.
  distance: auto
  # One of your features, to use in place of Earmark's voiceprint. auto: `method` if it is one of
  # them, else voiceprint.
  embedding: auto
  # Steps that DTW may stray from the diagonal; null: any.
  band: null
  # Give each channel of each series mean 0 and deviation 1.
  z_normalise: false
  # Link on the root of the DTW cost per step, so that long series are not far from all.
  per_step: true
  # Unless by voiceprint: ward, average, complete, single, weighted, centroid or median.
  linkage: ward
  # Refuse DTW with more matrix cells than this in all.
  max_cells: 200000000000.0
  # DTW cells per job.
  block_cells: 2000000000.0

# Readable rules for the voices.
classifiers:
  # What the rules learn: groups or labels. auto: labels if there are any, unless groups have
  # names.
  target: auto
  # Your names for the groups, such as {1: caller, 2: courier}.
  names: {}
  # Steps that series are resampled to; null: their common length, else 16.
  steps: null
  # With voiceprints, also learn every model on the time, Haar and shape tables.
  paper_tables: false
  # Cross-validation folds.
  folds: 10
  # Rules in the scorecard.
  max_rules: 40

# The HTML reports.
report:
  # The case's title or number, printed on every page.
  title: ''
  # Who answers for the report, printed on every page.
  examiner: ''
  # Most recordings with audio inside a report; 0 embeds none.
  clips: 1000

# Requests to a cluster.
resources:
  # GPUs that auto-encoder training asks a cluster for.
  gpus: 0
