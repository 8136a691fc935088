# For cepstra of one spoken phrase, such as Japanese Vowels.
voices:
  distance: dtw-squared
