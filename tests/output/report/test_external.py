import pytest

import lrstats


def test_an_external_validation_of_any_model(tmp_path, new_rows, study):
    new, path = new_rows.assign(x=new_rows["x"].mask(new_rows.index < 5)), tmp_path / "report.md"
    lrstats.logit("y ~ x + g", study, cluster="set").save(tmp_path / "model.json")
    for fit in (lrstats.load(tmp_path / "model.json"), lrstats.ologit("grade ~ x", study)):
        with pytest.warns(lrstats.LrstatsWarning, match="5 of the new rows"):
            fit.report(path, new=new)
        text = path.read_text(encoding="utf-8")
        assert f"{fit.performance(new[5:])['brier']:.3f}" in text
        assert "| Rows left out | 0 | 5 |" in text
        assert ("A dash marks a figure" in text) == ("| - |" in text.partition("Development")[2])


def test_a_loaded_model_describes_its_rows_as_the_fit_does(tmp_path, new_rows, study):
    fit = lrstats.logit("y ~ x + relevel(g, ref='b') + C(code)", study)
    fit.save(tmp_path / "model.json")
    tables = []
    for each in (fit, lrstats.load(tmp_path / "model.json")):
        each.report(tmp_path / "report.md", new=new_rows)
        text = (tmp_path / "report.md").read_text(encoding="utf-8")
        tables.append(text[text.index("| Development") : text.index("Numeric variables are")])
    assert tables[0] == tables[1]
