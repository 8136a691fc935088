# earmark experiment AUDIO_DIR -o OUT --labels CSV --config examples/own-feature.yaml
features:
  bands:
    function: examples/band_levels.py:band_levels
    kernel: cosine
methods:
  bands+gs:
    features: [bands, gs]
    fusion: 3
experiment:
  methods: [gs, bands, bands+gs, channel]
  seeds: 1
