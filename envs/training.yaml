# Auto-encoder training. For a GPU, put pytorch-gpu in the place of pytorch-cpu.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - numpy>=2
  - pytorch-cpu>=2.4
  - pytorch-lightning>=2.4
