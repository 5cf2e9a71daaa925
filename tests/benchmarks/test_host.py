from benchmarks.host import main


def test_the_table_has_its_rows_with_positive_figures(capsys):
    main(["--seconds", "0"])
    device, core, _, *lines = capsys.readouterr().out.splitlines()
    assert device.startswith("device: ")
    assert core.startswith("core: ")
    rows = [line.rsplit(maxsplit=4) for line in lines]
    assert [row[0] for row in rows] == [
        "node: x + x",
        "node: x * 2.0",
        "node: x[1:5]",
        "replayed launch",
        "element loop step",
    ]
    for _, own, _, other, ratio in rows:
        assert min(float(own), float(other), float(ratio)) > 0
