"""`chessbits bench` on its own workloads."""

import json
import os
import re
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest
from helpers import get_command_error, get_command_stdout, run_command, run_subprocess

import chessbits
from chessbits import bench, cli
from chessbits.bench import _backends

BACKENDS = ["compiled", "pure"]
RESULT_0_3_0_PATH = Path(__file__).with_name("result_0.3.0.json")
NEW_KEYS = ["samples", "cpu_samples", "exponent", "comparison", "version", "timestamp"]
NEW_KEYS += ["baseline_comparison"]
SMALL_RUN = ["pawns-winner", "--size", 100, "--runs", 2]


def get_json_rows(*arguments):
    return json.loads(get_command_stdout("bench", "--json", *arguments))


def test_bench_times_every_workload_on_both_backends(monkeypatch):
    monkeypatch.setenv("CHESSBITS_BACKEND", "pure")
    arguments = "bench", "--json", "--size", 100, "--runs", 1
    rows = json.loads(get_command_stdout(*arguments, run=run_subprocess))
    assert [(row["problem"], row["workload"], row["backend"]) for row in rows] == [
        (workload.problem, name, backend)
        for name, workload in bench.WORKLOADS.items()
        for backend in BACKENDS
    ]
    assert all(row["seconds"] == min(row["samples"]) > 0 for row in rows)
    assert all(row["peak_bytes"] > 2**20 for row in rows)


def test_quick_option_uses_twentieth_of_default_size():
    [row] = get_json_rows("pawns-winner", "--quick", "--backend", "compiled")
    assert row["size"] == bench.WORKLOADS["pawns-winner"].default_size // 20


def test_json_extends_keys_of_version_0_3_0():
    row = get_json_rows(*SMALL_RUN)[0]
    assert list(row) == [*json.loads(RESULT_0_3_0_PATH.read_text())[0], *NEW_KEYS]
    assert len(row["samples"]) == 2
    assert row["version"] == chessbits.__version__
    assert datetime.fromisoformat(row["timestamp"]).tzinfo
    assert row["exponent"] is row["comparison"] is None


@pytest.mark.parametrize("backend", BACKENDS)
def test_backend_option_selects_one_backend(backend):
    arguments = ["pawns-winner", "--size", 9, "queens-fill", "--backend", backend]
    lines = get_command_stdout("bench", *arguments).splitlines()
    assert [line.split()[:3] for line in lines[3:]] == [
        ["queens-fill", backend, "9"],
        ["pawns-winner", backend, "9"],
    ]


def test_size_option_accepts_lists_and_repetition():
    arguments = ["bishops-counts", "--size", "4e1,10", "--size", 20, "--size", 10, "--runs", 1]
    lines = get_command_stdout("bench", *arguments).splitlines()
    assert [line.split()[1:3] for line in lines[3:9]] == [
        [backend, size] for backend in BACKENDS for size in ("10", "20", "40")
    ]
    assert lines[10].startswith("The backends gave equal results")
    for backend, line in zip(BACKENDS, lines[-2:], strict=True):
        assert re.fullmatch(rf"bishops-counts +{backend} +10 +40 +-?\d+\.\d\d", line)


def test_size_is_capped_by_workload_limit(monkeypatch, capfd):
    workload = bench.WORKLOADS["queens-fill"]
    monkeypatch.setitem(bench.WORKLOADS, workload.name, workload._replace(max_size=7))
    arguments = ["queens-fill", "--size", "1e13,8", "--runs", "1", "--backend", "compiled"]
    assert cli.main(["bench", "--json", *arguments]) == 0
    assert [row["size"] for row in json.loads(capfd.readouterr().out)] == [7]


def test_fallback_gets_two_sizes_if_all_are_capped(monkeypatch, capfd):
    monkeypatch.setattr(_backends, "choose_fallback_size", lambda *_: 90)
    assert cli.main(["bench", "queens-fill", "--size", "100,200", "--runs", "1", "--json"]) == 0
    assert [row["size"] for row in json.loads(capfd.readouterr().out)] == [100, 200, 10, 90]


def test_bench_reports_no_time_if_backends_differ(monkeypatch, capfd):
    monkeypatch.setattr(_backends._WorkerProcess, "get_digest", lambda worker, _: id(worker))
    assert cli.main(["bench", "queens-fill", "--size", "1", "--json"]) == 1
    assert capfd.readouterr() == (
        "[]\n",
        "chessbits: the backends differ on queens-fill at size 1\n",
    )


def test_bench_names_failing_workload(monkeypatch, capfd):
    workload = bench.WORKLOADS["queens-fill"]._replace(name="queens-unknown")
    monkeypatch.setitem(bench.WORKLOADS, workload.name, workload)
    assert cli.main(["bench", workload.name]) == 2
    assert capfd.readouterr().err.startswith("chessbits: queens-unknown failed: KeyError")


@pytest.mark.parametrize("has_program", [False, True])
def test_child_processes_ignore_modules_in_working_directory(tmp_path, has_program):
    for name in "random", "json", "argparse", "chessbits":
        (tmp_path / f"{name}.py").write_text("open('executed', 'w'); raise SystemExit(9)")
    command = [sys.executable, "-P", "-m", "chessbits"]
    program_arguments = ["--", *command, "pawns", "winner"] if has_program else []
    arguments = ["bench", *map(str, SMALL_RUN), *program_arguments]
    subprocess.run([*command, *arguments], cwd=tmp_path, check=True, capture_output=True)
    assert not (tmp_path / "executed").exists()


@pytest.mark.parametrize("version", ["0.2.0", "0.3.0", "0.4.0"])
def test_compare_opens_result_of_earlier_version(version):
    path = RESULT_0_3_0_PATH.with_name(f"result_{version}.json")
    process = run_command("bench", *SMALL_RUN, "--compare", path, "--json")
    assert process.returncode == 0
    old_rows = json.loads(path.read_text())
    new_row_by_backend = {row["backend"]: row for row in json.loads(process.stdout)}
    for old_row in old_rows:
        new_row = new_row_by_backend[old_row["backend"]]
        comparison = new_row["comparison"]
        clock_key = "cpu_samples" if comparison["clock"] == "CPU" else "samples"
        assert comparison["old_seconds"] == min(old_row.get(clock_key, [old_row["seconds"]]))
        assert list(new_row)[: len(old_row)] == list(old_row)


@pytest.mark.parametrize(
    ("old_fields", "expected_status"),
    [({"seconds": 1e-9}, 1), ({"seconds": 1e6}, 0), ({"size": 5}, 2)],
)
def test_fail_if_slower_with_compare(tmp_path, old_fields, expected_status):
    path = tmp_path / "old.json"
    path.write_text(json.dumps([json.loads(RESULT_0_3_0_PATH.read_text())[0] | old_fields]))
    arguments = *SMALL_RUN, "--backend", "compiled", "--compare", path, "--fail-if-slower"
    process = run_command("bench", *arguments)
    assert process.returncode == expected_status
    assert (b"no row was compared" in process.stderr) == (expected_status == 2)


@pytest.mark.parametrize(("error", "expected_status"), [(KeyboardInterrupt, 130), (OSError, 2)])
@pytest.mark.parametrize("output_options", [[], ["--json"]], ids=["table", "JSON"])
def test_finished_rows_survive_interruption(monkeypatch, output_options, error, expected_status):
    def add_run(worker, measurement):
        if measurement.key.workload == "pawns-winner" and measurement.run_times:
            raise error
        real_add_run(worker, measurement)

    real_add_run = _backends._WorkerProcess.add_run
    monkeypatch.setattr(_backends._WorkerProcess, "add_run", add_run)
    process = run_command("bench", "queens-fill", *SMALL_RUN, "--backend=compiled", *output_options)
    assert process.returncode == expected_status
    if output_options:
        rows = [(row["workload"], len(row["samples"])) for row in json.loads(process.stdout)]
    else:
        table_rows = map(str.split, process.stdout.decode().splitlines()[3:])
        rows = [(cells[0], int(cells[6])) for cells in table_rows]
    assert rows == [("queens-fill", 2), ("pawns-winner", 1)]


def test_compare_prints_verdicts_warnings_and_unmatched_rows(tmp_path):
    compiled_row, pure_row = get_json_rows(*SMALL_RUN)
    old_rows = [
        compiled_row | {"samples": [1e-9], "cpu_samples": [1e-9], "processor": "Z80"},
        pure_row | {"samples": [1e6], "cpu_samples": [1e6], "python": "2.7"},
        compiled_row | {"size": 5},
        compiled_row | {"workload": "queens-fill"},
    ]
    path = tmp_path / "old.json"
    path.write_text(json.dumps(old_rows), encoding="utf-16")  # as PowerShell's `>` does
    process = run_command("bench", "pawns-moves", *SMALL_RUN, "--compare", path)
    assert process.returncode == 0
    assert re.search(
        r"pawns-winner +compiled +100 +(wall|CPU) +1.00 ns .* slower\n"
        r"pawns-winner +pure +100 +(wall|CPU) +1000000 s .* faster\n.*\n\n"
        r"only new: +pawns-moves +compiled +100\n"
        r"only new: +pawns-moves +pure +100\n"
        r"only old: +pawns-winner +compiled +5\n"
        r"only old: 1 other workload\n$",
        process.stdout.decode(),
    )
    processor_warning, python_warning = process.stderr.decode().splitlines()
    assert re.fullmatch(
        r"chessbits: warning: processor is .*, but was 'Z80' in .*", processor_warning
    )
    assert "but was '2.7'" in python_warning


def test_plot_writes_image_despite_missing_matplotlib_backend(tmp_path):
    path = tmp_path / "times.SVG"
    environment = os.environ | {"MPLBACKEND": "no-such-backend"}
    process = run_subprocess("bench", *SMALL_RUN, "--size", 400, "--plot", path, env=environment)
    assert process.returncode == 0
    assert "compiled, exponent" in path.read_text(encoding="utf-8")


def test_help_has_one_line_per_workload():
    lines = get_command_stdout("bench", "--help").splitlines()
    for name, workload in bench.WORKLOADS.items():
        [line] = [line for line in lines if line.startswith(f"  {name} ")]
        assert re.fullmatch(rf" +\S+ +{workload.unit} o[nf] .{{20,}}", line)
        assert len(line) <= 100


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--size 0", "--size must be at least 1"),
        ("--size 1,,2", "'' is not a non-negative integer"),
        (f"--size {','.join(map(str, range(1, 34)))}", "at most 32 sizes, not 33"),
        ("--size 1 --quick", "not allowed with"),
        ("--runs 0", "--runs must be at least 1"),
        ("--runs 1000001", "--runs must be at most 1000000"),
        ("rooks", "one of queens, bishops, pawns"),
        ("--compare missing.json", "missing.json: No such file"),
        ("--compare -", "standard input is not a result of 'bench --json'"),
        ("--plot missing/times.png", "--plot must be a file in a writable directory"),
        ("--plot .", "--plot must be a file in a writable directory"),
        ("--plot times.txt", "'txt' is not supported"),
        ("-- ./solution", "NAME must be pawns-winner or pawns-gap-xor, not ''"),
        ("pawns -- ./solution", "NAME must be pawns-winner or pawns-gap-xor, not 'pawns'"),
        ("--timeout 1", "--timeout requires '--' and then the program"),
        ("pawns-winner --timeout 0 -- ./solution", "timeout must be a positive number"),
        ("--baseline ./old", "--baseline requires '--' and then the program"),
        ("pawns-winner --baseline= -- ./new", "--baseline: the command is empty"),
        ("pawns-winner --baseline ' -- ./new", "--baseline: No closing quotation"),
        ("pawns-winner --baseline ./old -- ./new", "./old: "),
        ("--fail-if-slower", "--fail-if-slower requires --baseline or --compare"),
        ("pawns-winner --", "the command is empty"),
        ("pawns-winner -- ./solution", "./solution: "),
        ("pawns-winner --size 1 -- ./solution", "--size 1 is too small to check a program"),
    ],
)
def test_invalid_arguments_print_error(arguments, message, tmp_path):
    assert message in get_command_error("bench", *arguments.split(), cwd=tmp_path)
