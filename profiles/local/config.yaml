# One machine, all its cores.
cores: all
