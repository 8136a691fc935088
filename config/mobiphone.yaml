# The phone paper's experiment on MOBIPHONE as distributed: one folder for each of 21 phones, with
# 24 files of ten utterances. The other settings that the paper states are Earmark's defaults.
labels: folders
segments:
  pieces: 10
experiment:
  # [NMI, ACC] as the paper prints them. They are shown beside the measured figures, marked so.
  published:
    mfcc: [82.08, 72.81]
    ivector: [90.80, 88.69]
    gs: [90.25, 88.69]
    dbf: [91.5, 87.8]
    dr: [93.96, 93.73]
    fusion3: [94.70, 94.46]
