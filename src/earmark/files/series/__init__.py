"""Series files, as the archives and people save them."""
