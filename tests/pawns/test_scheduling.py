"""Executors, the preparation of the next case, and signals."""

import signal
import subprocess
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from tempfile import gettempdir

import psutil
import pytest
from helpers import ROOT, find_code_blocks, posix_only, start_command
from pawn_programs import (
    SOLUTION_COMMAND,
    STRESS_ARGUMENTS,
    DiskFullCase,
    make_correct_program,
    run_stress,
)
from process_helpers import has_exited, make_process_tree_code, wait_until
lazy from dask.distributed import Client

import chessbits
from chessbits import pawns
from chessbits._process import Judgement, Limits, ProgramRunner
from chessbits._process.limits import ResourceUsage
from chessbits.pawns._stress import runner, scheduler
from chessbits.pawns._stress.checker import CaseChecker, CaseResult

FAULTY_COMMAND = [*SOLUTION_COMMAND, "stale"]


@pytest.fixture(scope="module")
def serial_report():
    report = pawns.stress("winner", FAULTY_COMMAND, seed=3)
    assert report.failure.fault.kind == "wrong answer"
    return report


@pytest.fixture(scope="module")
def dask_client():
    addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=2, threads_per_worker=1, **addresses) as client:
        yield client


@pytest.fixture(scope="module", params=["threads", "processes", "dask"])
def executor(request):
    factories = {
        "threads": lambda: ThreadPoolExecutor(2),
        "processes": lambda: ProcessPoolExecutor(2, get_context("spawn")),
        "dask": lambda: request.getfixturevalue("dask_client").get_executor(pure=False),
    }
    with factories[request.param]() as open_executor:
        yield open_executor


def test_dask_example_of_manual_matches_serial_run(dask_client, serial_report):
    [example] = find_code_blocks(ROOT / "docs/pawns-stress.md", "python")
    namespace = {"scheduler": dask_client.scheduler.address, "command": FAULTY_COMMAND}
    exec(example, namespace)
    assert namespace["report"] == serial_report


def test_stress_report_is_independent_of_executor(executor, serial_report):
    assert pawns.stress("winner", FAULTY_COMMAND, seed=3, executor=executor) == serial_report
    passing_report = run_stress(SOLUTION_COMMAND, cases=15, executor=executor)
    assert passing_report == run_stress(SOLUTION_COMMAND, cases=15)


def test_check_case_reports_disk_full_on_worker(executor):
    checker = CaseChecker("winner", ProgramRunner(SOLUTION_COMMAND))
    with pytest.raises(OSError, match="no disk space for a stream") as error:
        executor.submit(checker.check_case, DiskFullCase()).result()
    assert error.value.filename == gettempdir()


def test_stress_submits_cases_and_shrinking_runs_until_failure():
    class RecordingExecutor(ThreadPoolExecutor):
        def submit(self, check_case, stream):
            checkers.append(check_case.__self__)
            streams.append(stream)
            return super().submit(check_case, stream)

    checkers = []
    streams = []
    with RecordingExecutor(2) as executor:
        report = run_stress([*SOLUTION_COMMAND, "editorial"], cases=10**9, executor=executor)
    is_generated = [isinstance(stream, pawns.Case) for stream in streams]
    assert is_generated.index(False) == 1024
    assert report.failure.smallest in map(bytes, streams[1024:])
    assert all(checker.is_cancelled for checker in checkers)


def test_stress_continues_past_batch(monkeypatch):
    monkeypatch.setattr(scheduler, "_BATCH_CASE_COUNT", 2)
    with ThreadPoolExecutor(2) as executor:
        assert run_stress(SOLUTION_COMMAND, cases=3, executor=executor).cases == 3


def test_iter_results_prepares_one_case_ahead_on_callers_backend():
    class RecordingChecker(CaseChecker):
        def prepare_case(self, stream):
            assert chessbits.backend() == "pure"
            prepared_cases.append(super().prepare_case(stream))
            return prepared_cases[-1]

        def check_prepared_case(self, case):
            expected_count = cases.index(case.stream) + 2
            wait_until(lambda: len(prepared_cases) == expected_count)
            return CaseResult()

    prepared_cases = []
    cases = list(pawns.cases("winner", pawns=5, updates=5, cases=9))
    results = scheduler.iter_results(RecordingChecker("winner", None), cases, None)
    with chessbits.use("pure"):
        assert [next(results)[0] for _ in range(3)] == cases[:3]
    results.close()
    assert [case.input_file.closed for case in prepared_cases] == [True] * 4


@pytest.mark.parametrize(
    ("kind", "rerun_seconds", "case_count", "is_cleared"),
    [
        ("too slow", 1, 2, True),
        ("too slow", 0.99, 2, False),  # our load cannot double the time
        ("too slow", 1, 1, False),  # no case was being prepared
        ("crash", 1, 2, False),
    ],
)
def test_second_run_clears_only_timeout_that_own_load_explains(
    monkeypatch, kind, rerun_seconds, case_count, is_cleared
):
    class OverlapSensitiveChecker(CaseChecker):
        def prepare_case(self, stream):
            if prepared_streams:
                first_run_ended.wait(20)
            prepared_streams.append(stream)
            return super().prepare_case(stream)

        def check_prepared_case(self, case):
            fault = None if first_run_ended.is_set() else pawns.Fault(pawns.FaultKind(kind), "")
            assert fault or len(prepared_streams) > case_count  # the preparation has ended
            first_run_ended.set()
            usage = ResourceUsage(wall_seconds=rerun_seconds, cpu_seconds=rerun_seconds)
            return CaseResult(fault, judgement=Judgement(fault, usage, Limits(2, 1), b"", []))

    prepared_streams = []
    first_run_ended = threading.Event()
    monkeypatch.setattr(runner, "CaseChecker", OverlapSensitiveChecker)
    report = run_stress(SOLUTION_COMMAND, cases=case_count, shrink=False)
    assert bool(report) == is_cleared
    assert report or report.failure.is_reproduced is False


def test_keyboard_interrupt_during_second_run_keeps_timeout(monkeypatch):
    def interrupt_run(*_arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(runner, "check_stream", interrupt_run)
    report = run_stress(make_correct_program("while True: pass"), timeout=0.1)
    assert (report.failure.fault.kind, report.failure.is_reproduced) == ("too slow", None)


@posix_only
@pytest.mark.parametrize("has_executor", [False, True])
def test_stress_raises_oserror_if_thread_cannot_start(has_executor):
    previous_stack_size = threading.stack_size(1 << 60)
    try:
        with ThreadPoolExecutor(2) as executor, pytest.raises(OSError, match="start a thread"):
            run_stress(SOLUTION_COMMAND, executor=executor if has_executor else None)
    finally:
        threading.stack_size(previous_stack_size)


def test_stress_leaves_no_child_process():
    children_before = set(psutil.Process().children())
    assert not run_stress([*SOLUTION_COMMAND, "alice"], cases=9)
    assert set(psutil.Process().children()) <= children_before


@pytest.mark.parametrize(
    ("signal_number", "job_count"),
    [
        (None, 1),
        pytest.param(signal.SIGINT, 1, marks=posix_only),
        pytest.param(signal.SIGINT, 2, marks=posix_only),
        pytest.param(signal.SIGTERM, 2, marks=posix_only),
    ],
)
def test_stress_command_kills_process_tree(tmp_path, signal_number, job_count):
    pid_path = tmp_path / "pids"
    pid_path.touch()
    command = make_correct_program(make_process_tree_code(pid_path) + "time.sleep(99)")
    options = "--timeout", 99 if signal_number else 1, "--jobs", job_count
    arguments = *STRESS_ARGUMENTS, *options, "--", *command
    with start_command(*arguments, stdout=subprocess.DEVNULL) as process:
        if signal_number:
            wait_until(lambda: len(pid_path.read_text().split()) == 3 * job_count)
            process.send_signal(signal_number)
        assert process.wait(60) == (128 + signal_number if signal_number else 1)
    assert pid_path.read_text()
    wait_until(lambda: all(map(has_exited, pid_path.read_text().split())))
