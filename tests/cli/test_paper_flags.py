from lrstats.cli import main


def test_the_shell_makes_the_whole_paper(tmp_path, patients):
    patients[:100].to_csv(data := tmp_path / "d.csv", index=False)
    paths = {flag: tmp_path / f"{flag[2:]}.md" for flag in ("--report", "--table", "--describe")}
    flags = "--subgroups smoke sex --describe-by smoke --trend group --pairwise group --tests"
    flags += " --label sex=Sex --level group b East --scale risk_ratio --variables group"
    files = [str(each) for pair in paths.items() for each in pair]
    formula = "y ~ smoke + C(group, levels=['a', 'b', 'c']) + age * dose"
    assert main(["fit", str(data), formula, *files, *flags.split()]) == 0
    report, table, one = (path.read_text(encoding="utf-8") for path in paths.values())
    for words in ("interaction with Sex", "for trend", "East vs a", "Risk ratios", "Caution"):
        assert words in report
    assert "Convergence" not in report and "Overall p" in table and "East" in one
