from itertools import product

from numba.core.caching import CacheImpl

from earmark.methods.compiling import compiled
from earmark.methods.voices.dtw_kernel import kernel


def test_no_two_variants_of_the_dtw_kernel_share_a_cache_index():
    variants = [kernel(*flags) for flags in product([False, True], repeat=3)]
    assert len({variant._cache._cache_file._index_path for variant in variants}) == 8


def test_a_function_compiles_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr(CacheImpl, "_locator_classes", [])

    def double(x):
        return 2 * x

    assert compiled(double)(21) == 42
