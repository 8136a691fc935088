# Every job but auto-encoder training. Earmark itself is loaded from the launching installation.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - babel>=2.14
  - beautifulsoup4>=4.13.3
  - jinja2>=3.1
  - matplotlib-base>=3.9
  - numba>=0.61
  - numpy>=2
  - pandas>=2.2.2
  - pillow>=10
  - pysoundfile>=0.13
  - scikit-learn>=1.6
  - scipy>=1.14
  - soxr-python>=0.5
  - threadpoolctl>=3.5
  - pip
  - pip:
      - av>=19.2
      - silk-python>=0.2.7
