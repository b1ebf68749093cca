"""Runs the tendency in fuse_bench and under the peers, timing one at a time."""

import json
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import date
from importlib.util import find_spec
from itertools import product
from pathlib import Path

from results import ALL_THREADS, GPU_SETTINGS, ONE_THREAD, PEERS, PER_POINT, Results, Time

PEER_FOLDER = Path(__file__).resolve().parents[1] / "peers"
MOST_THREADS = 16
REPETITIONS = 5


def note(notes: list[str], text: str) -> None:
    if text not in notes:
        notes.append(text)


def describe_machine() -> Results:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    results = Results(
        date=date.today().isoformat(),
        cpu=model[1] if model else platform.machine(),
        threads=min(len(os.sched_getaffinity(0)), MOST_THREADS),
    )
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    try:
        first_gpu = subprocess.check_output(query, text=True, stderr=subprocess.DEVNULL).partition("\n")[0]
        results.gpu, results.gpu_driver = first_gpu.rsplit(", ", 1)
    except (OSError, subprocess.CalledProcessError, ValueError):
        note(results.missing, "the GPU's cases, JAX and torch.compile, since there is no GPU")
    return results


def run_cases(results: Results, bench: Path, setting: str, cases: str, threads: int, seconds: float) -> None:
    """Adds the median time of each case that matches `cases`. A repetition lasts `seconds` or more."""
    with tempfile.NamedTemporaryFile("r") as output:
        command = [
            str(bench.resolve()),
            f"--benchmark_filter=^tendency/{cases}",
            f"--benchmark_repetitions={REPETITIONS}",
            f"--benchmark_min_time={seconds}",
            "--benchmark_display_aggregates_only",
            f"--benchmark_out={output.name}",
        ]
        environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
        finished = subprocess.run(command, env=environment, capture_output=True, text=True)
        if finished.returncode != 0:
            sys.stderr.write(finished.stderr)
            note(results.failures, f"fuse_bench ended with status {finished.returncode} on {cases}")
        try:
            runs = json.load(output)["benchmarks"]
        except ValueError:
            return note(results.failures, f"fuse_bench wrote no results for {cases}")

    repetitions = defaultdict(list)
    for run in runs:
        variant = run["run_name"].split("/")[3]
        message = run.get("error_message") or run.get("skip_message")
        if message and message.startswith("skipped: "):
            note(results.missing, f"some of fuse_bench's cases ({message.removeprefix('skipped: ')})")
        elif message:
            note(results.failures, f"{run['run_name']}: {message}")
        elif run["run_type"] == "iteration":
            repetitions[variant].append(run["real_time"] * 1e-6)
    results.times += [Time(setting, name, statistics.median(times)) for name, times in repetitions.items()]


def measure_fuse_bench(results: Results, bench: Path) -> None:
    if results.gpu:
        for precision, setting in GPU_SETTINGS.items():
            run_cases(results, bench, setting, f"cuda/{precision}/", results.threads, 0.05)
    run_cases(results, bench, ONE_THREAD, "cpu/f64/", 1, 0.2)
    run_cases(results, bench, ALL_THREADS, f"cpu/f64/(fused|floor){PER_POINT}/", results.threads, 0.2)


def wait_until_ready(process: subprocess.Popen[str]) -> str:
    """Waits for a peer to print "ready" or to end, and returns the last line that it printed."""
    assert process.stdout
    line = ""
    for line in process.stdout:
        if line == "ready\n":
            break
    return line


def add_peer_report(results: Results, peer: str, line: str) -> None:
    report = json.loads(line)
    if "missing" in report:
        return note(results.missing, f"{PEERS[peer]}, since {report['missing']}")
    results.versions[peer] = report["version"]
    for case in report["cases"]:
        variant = peer + (PER_POINT if case["geometry"] == "per_point" else "")
        results.times.append(Time(GPU_SETTINGS[case["precision"]], variant, case["seconds"], case["order"]))


def measure_peers(results: Results, options: Sequence[str] = ()) -> None:
    """Starts a process for each peer and precision. All compile at once, and are then timed in turn."""
    installed = [peer for peer in PEERS if find_spec(peer)]
    for peer in PEERS:
        if peer not in installed:
            note(results.missing, f"{PEERS[peer]}, since {peer} is not installed")

    with ExitStack() as stack:
        processes = []
        for peer, precision in product(installed, GPU_SETTINGS):
            script = PEER_FOLDER / f"tendency_{peer}.py"
            command = [sys.executable, str(script), "--pause", "--precision", precision, *options]
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            processes.append((peer, precision, stack.enter_context(process)))
        last_lines = [wait_until_ready(process) for _, _, process in processes]
        for (peer, precision, process), line in zip(processes, last_lines, strict=True):
            output = line + process.communicate("\n")[0]
            if process.returncode == 0:
                add_peer_report(results, peer, output.splitlines()[-1])
            else:
                note(results.failures, f"{PEERS[peer]} in {precision} ended with status {process.returncode}")
