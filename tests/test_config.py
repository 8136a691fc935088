import re

import pytest

from earmark import EarmarkError
from earmark.commands import configure
from earmark.config.load import make_config, read_config_file
from earmark.config.render import default_config_text

from support import ROOT


def test_the_shipped_file_is_the_models_defaults():
    assert (ROOT / "config/config.yaml").read_text() == default_config_text()
    assert make_config(read_config_file("config")) == make_config()


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/*.yaml")), ids=lambda path: path.stem)
def test_shipped_configs_load_by_name(path):
    assert configure(path.stem, None) == configure(path, None)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("ubm.componets=8", "ubm.componets: no such setting; did you mean 'ubm.components'"),
        ("umb.components=8", "did you mean 'ubm'"),
        ("components=8", "did you mean 'ubm.components'"),
        ("ubm.components=many", "ubm.components: Input should be a valid integer"),
        ("ubm.components=0", "ubm.components: Input should be greater"),
        ("method=fusoin3", "did you mean 'fusion3'"),
        ("kernels.gs=cosin", "kernels.gs: 'cosin' is not valid; did you mean 'cosine'"),
        ("seed", "expected section.key=value"),
    ],
)
def test_a_mistake_is_named_with_the_nearest_valid_key(assignment, message):
    with pytest.raises(EarmarkError, match=re.escape(message)):
        configure(None, [assignment])


@pytest.mark.parametrize(
    "data",
    [
        b"ubm:\n  components: 64\n",
        b"\xef\xbb\xbfUBM:\r\n\tComponents: '64'\r\n",
        b"ubm.components: 64",
        "ubm: {components: 64}".encode("utf-16"),
        b'{"ubm": {"components": 64}}',
    ],
)
def test_a_file_as_people_save_it(tmp_path, data):
    (tmp_path / "c.yaml").write_bytes(data)
    assert (
        configure(tmp_path / "c.yaml", None)
        == make_config({"ubm": {"components": 64}})
        != make_config()
    )


def test_later_layers_win_and_a_repeated_key_is_refused(tmp_path):
    (tmp_path / "c.yaml").write_text("seed: 1\ndevices: 2\nmethod: gs\n")
    config = configure(tmp_path / "c.yaml", ["seed=5", "devices=6"], devices=7, method=None)
    assert (config.seed, config.devices, config.method) == (5, 7, "gs")
    (tmp_path / "c.yaml").write_text("seed: 1\nseed: 2\n")
    with pytest.raises(EarmarkError, match="line 2: 'seed' is set twice"):
        configure(tmp_path / "c.yaml", None)
