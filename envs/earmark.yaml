# Every job but auto-encoder training. Earmark itself is loaded from the launching installation.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
