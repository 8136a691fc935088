"""The phone paper's kernels, spectral embedding, fusions and scores."""
