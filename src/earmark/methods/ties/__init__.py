"""Which recordings of a case are tied to a seized handset, and to each other."""
