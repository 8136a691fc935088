import pytest
from hypothesis import settings

from earmark.simulate.conditions import Conditions
from earmark.simulate.corpus import write_corpus
from earmark.simulate.demo import synthetic_speakers

from support import hashes

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """36 clips of synthetic voices through three simulated phones."""
    folder = tmp_path_factory.mktemp("corpus")
    write_corpus(folder, synthetic_speakers(6), Conditions((12, 12, 12), 2, (2, 2)), seed=3)
    before = hashes(folder)
    yield folder
    assert hashes(folder) == before


@pytest.fixture(scope="session")
def field(tmp_path_factory):
    """Six simulated phones of very different use."""
    folder = tmp_path_factory.mktemp("field")
    write_corpus(folder, synthetic_speakers(10), Conditions((70, 40, 30, 24, 20, 6)), seed=11)
    return folder
