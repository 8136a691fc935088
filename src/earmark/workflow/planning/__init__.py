"""Which steps a config asks for."""
