"""How many injected bugs the default stress run detects, and the time and memory of a run."""

import subprocess
import time
from itertools import product

import pytest
from commands import CHESSBITS, format_mebibytes, make_chessbits_command, measure_peak_bytes

from chessbits import pawns
from chessbits._process import ProgramRunner
from chessbits.pawns._stress.checker import CaseChecker

SEEDS = range(1, 11)
LARGE_SIZE_OPTIONS = "--pawns 1e6 --updates 3e6 --seed 1"
SIZE_DEPENDENT_BUGS = [
    *("slots_for_first_pawns", "slots_one_short", "pool_of_190000", "color_array_of_100000"),
    *("color_count_is_short", "free_list_of_99999", "visits_are_a_byte", "one_update_is_skipped"),
    *("input_buffer_of_2500000", "output_buffer_of_590000", "full_board_never_changes"),
]


def test_stress_detects_every_injected_bug(benchmark, report_figure, baselines):
    program = str(baselines / "pawns_flawed")
    injected_bugs = subprocess.check_output([program], text=True).split()
    # The verdict does not depend on the order, so start with the case that last detected the bug.
    detecting_indices = dict.fromkeys(injected_bugs, 0)

    def is_detected(rule, cases, injected_bug):
        with ProgramRunner([program, rule, injected_bug]) as runner:
            checker = CaseChecker(rule, runner)
            for index in detecting_indices[injected_bug], *range(len(cases)):
                if checker.check_prepared_case(cases[index]).fault:
                    detecting_indices[injected_bug] = index
                    return True
        return False

    def list_missed_bugs():
        missed_bugs = []
        for rule, seed in product(pawns.RULES, SEEDS):
            cases = list(map(CaseChecker(rule, None).prepare_case, pawns.cases(rule, seed=seed)))
            missed_bugs += [
                (bug, rule, seed) for bug in injected_bugs if not is_detected(rule, cases, bug)
            ]
            for case in cases:
                case.close()
        return missed_bugs

    assert all(pawns.stress(rule, [program, rule, "none"], seed=1) for rule in pawns.RULES)
    assert benchmark.pedantic(list_missed_bugs) == []
    label = f"injected bugs detected on each of {len(SEEDS)} seeds, under both rules"
    report_figure(label, str(len(injected_bugs)))


@pytest.mark.parametrize("rule", pawns.RULES)
def test_stress_default_run(compare_timings, baselines, rule):
    arguments = f"pawns stress {rule} --seed 1 -- {baselines / 'pawns_contest'} {rule}"
    label = f"`pawns stress {rule}` of pawns_contest"
    compare_timings(label, make_chessbits_command(arguments), rounds=3)


def test_stress_shrinking_time(benchmark, report_figure, baselines):
    def shrink_failures():
        for bug in SIZE_DEPENDENT_BUGS:
            command = [baselines / "pawns_flawed", "winner", bug]
            report = pawns.stress("winner", command, seed=1, on_failure=record_start_time)
            assert report.failure.smallest.count(b"\n") > 100
            shrinking_seconds[-1] += time.perf_counter()

    def record_start_time(*_failure):
        shrinking_seconds.append(-time.perf_counter())

    shrinking_seconds = []
    benchmark.pedantic(shrink_failures)
    label = f"shrinking {len(SIZE_DEPENDENT_BUGS)} failures that need over 100 lines"
    report_figure(label, f"{sum(shrinking_seconds):.0f} s")


def test_stress_large_run(compare_timings):
    arguments = f"pawns stress winner {LARGE_SIZE_OPTIONS} -- {CHESSBITS} pawns winner"
    label = "`pawns stress` of `pawns winner`, 120 cases up to 1e6 + 3e6"
    compare_timings(label, make_chessbits_command(arguments), rounds=1)


def test_stress_kernel_check_on_long_stream(compare_timings, tmp_path):
    options = "winner --pawns 1e6 --updates 1e7 --cases 1 --seed 1"
    make_chessbits_command(f"pawns cases {options} {tmp_path}")()
    compare_timings(
        "`pawns stress` with no program, 1e6 + 1e7",
        make_chessbits_command(f"pawns stress {options}"),
        rounds=1,
        winner=make_chessbits_command(f"pawns winner {tmp_path}/001.in"),
    )


@pytest.mark.parametrize("shape", ["uniform", "reversed"])
def test_stress_peak_memory_on_long_stream(benchmark, report_figure, shape):
    options = f"--pawns 1e6 --updates 1e8 --cases 1 --shape {shape}"
    arguments = f"pawns stress winner {options} -- {CHESSBITS} pawns winner"
    peak_bytes = benchmark.pedantic(measure_peak_bytes, [arguments])
    label = f"peak memory of `pawns stress`, {shape}, 1e6 + 1e8"
    report_figure(label, format_mebibytes(peak_bytes))
