import json

import pytest

import lrstats
from lrstats import cli


def test_json_has_the_random_effects(tmp_path, capsys, study):
    study.to_csv(path := tmp_path / "rows.csv", index=False)
    assert cli.main(["fit", str(path), "y ~ x + (1 | site)", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    wanted = lrstats.logit("y ~ x + (1 | site)", study).variance_components()["estimate"].iloc[0]
    assert (found["groups"], found["df_between"]) == ({"site": 15}, 14)
    assert found["variance_components"][0]["estimate"] == pytest.approx(wanted)
