"""The mathematics: arrays in, arrays out. It knows no path, config file or workflow."""
