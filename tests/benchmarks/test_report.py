"""Tables and charts from saved runs."""

import json
from xml.etree import ElementTree

import pytest

from benchmarks.report import main


def workload(group, mismatch=None, **ratios):
    own = {"timing": {"seconds": 0.002}, "mismatch": mismatch, "peak_bytes": 2**20}
    libraries = {"clxp": own, "torch": {"mismatch": None, "peak_bytes": 2**21}}
    fields = {"group": group, "in_mean": True, "bandwidth_share": 0.5}
    return fields | {"libraries": libraries, "ratios": ratios}


@pytest.fixture
def saved(tmp_path):
    def save(name, device="A GPU", **workloads):
        device = {"name": device, "driver_version": "1"}
        path = tmp_path / f"{name}.json"
        path.write_text(json.dumps({"device": device, "versions": {}, "workloads": workloads}))
        return str(path)

    return save


@pytest.fixture
def parts(saved):
    return [
        saved("a", add=workload("single", torch=9), sum=workload("single", torch=0.5, cupy=3)),
        saved(
            "b", add=workload("single", torch=9, cupy=8), sort=workload("ordering", "off", cupy=7)
        ),
    ]


def test_parts_make_one_table(parts, capsys):
    assert main(parts) == 0
    assert capsys.readouterr().out.splitlines()[2:] == [
        "| Workload | clxp | PyTorch | CuPy | Best peer | Of copy | Peak | PyTorch's peak |",
        "| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |",
        "| `add` | 2.00 ms | 9.00 | 8.00 | 8.00 | 50% | 1.0 MiB | 2.0 MiB |",
        "| `sum` | 2.00 ms | 0.50 | 3.00 | 0.50 | 50% | 1.0 MiB | 2.0 MiB |",
        "| **single**, geometric mean |  | **2.12** | **4.90** | **2.00** |  |  |  |",
        "| `sort` | wrong |  |  |  |  |  |  |",
    ]


def test_the_kernel_table_takes_each_peer_from_its_last_run_at_that_size(saved, capsys):
    def run(name, size, **seconds):
        common = {"mismatch": None, "peak_bytes": 2**20, "kernels": 7, "kernel_seconds": 0.001}
        libraries = {key: common | {"timing": {"seconds": t}} for key, t in seconds.items()}
        return saved(name, flow={"group": "apps", "size": size, "libraries": libraries})

    files = [
        run("a", 1, clxp=0.009, jax=0.004, **{"torch.compile": 0.003}),
        run("b", 2, clxp=0.009, jax=0.001),
        run("c", 1, clxp=0.002, torch=0.008),
    ]
    assert main([*files, "--kernels"]) == 0
    assert capsys.readouterr().out.splitlines()[2:] == [
        "| `flow` | 7 | 1.0 MiB | 1.0 MiB | 8.00 ms | 2.00 ms | 1.00 ms "
        "| 3.00 ms (torch.compile) | 1.50 | 3.00 |"
    ]


def test_the_chart_shows_losses_and_faults_and_is_the_same_each_time(parts, tmp_path):
    first, second = tmp_path / "first.svg", tmp_path / "second.svg"
    for path in (first, second):
        assert main([*parts, "--chart", str(path)]) == 0
    assert first.read_bytes() == second.read_bytes()
    texts = {element.text for element in ElementTree.parse(first).iterfind(".//{*}text")}
    assert {"add", "8", "sum", "0.50", "sort", "wrong"} <= texts and "7" not in texts


def test_bad_requests_are_refused(parts, saved, tmp_path, capsys):
    (tmp_path / "other.json").write_text("[]")
    for arguments, complaint in [
        ([saved("c", device="A CPU")], "different devices: A CPU, A GPU"),
        ([str(tmp_path / "absent.json")], "cannot read"),
        ([str(tmp_path / "other.json")], "is not the --json output"),
        (["--only", "fusde"], "no workload or group named fusde"),
        (["--only", "add", "--kernels"], "no application"),
        (["--chart", "speed.txt"], "must end in .svg"),
        (["--only", "sort", "--chart", str(tmp_path / "c.svg")], "nothing to chart"),
    ]:
        with pytest.raises(SystemExit):
            main([*parts, *arguments])
        assert complaint in capsys.readouterr().err
