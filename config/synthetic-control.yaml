# For series whose shape matters and whose level does not, such as Synthetic Control.
voices:
  distance: dtw
  z_normalise: true
  per_step: false
