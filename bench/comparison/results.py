"""The times from one run of scripts/benchmark, and the JSON file that holds them."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

# A setting says on which device and in which precision a time was taken.
GPU_DOUBLE = "gpu_f64"
GPU_FLOAT = "gpu_f32"
ONE_THREAD = "cpu_f64_one_thread"
ALL_THREADS = "cpu_f64_all_threads"
GPU_SETTINGS = {"f64": GPU_DOUBLE, "f32": GPU_FLOAT}

# The peers in Python, by the name of their module.
PEERS = {"jax": "JAX", "torch": "torch.compile"}
# This suffix ends the name of a variant that reads the geometry at every point.
PER_POINT = "_per_point"


@dataclass(frozen=True)
class Time:
    setting: str
    variant: str
    seconds: float
    # The memory order, for a peer that tries several.
    order: str | None = None


@dataclass
class Results:
    date: str
    cpu: str
    threads: int
    gpu: str | None = None
    gpu_driver: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    times: list[Time] = field(default_factory=list)
    # What this machine lacks, and what it has but could not run.
    missing: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def best(self, setting: str, variant: str) -> float | None:
        """Returns the seconds that a variant took in its faster memory order."""
        matching = (time for time in self.times if (time.setting, time.variant) == (setting, variant))
        return min((time.seconds for time in matching), default=None)

    def heading(self, setting: str) -> str:
        return {
            GPU_DOUBLE: "GPU, double",
            GPU_FLOAT: "GPU, float",
            ONE_THREAD: "One CPU thread, double",
            ALL_THREADS: f"All CPU threads ({self.threads}), double",
        }[setting]

    def write(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")


def read_results(path: Path) -> Results:
    try:
        stored = json.loads(path.read_text())
        return Results(**stored | {"times": [Time(**time) for time in stored["times"]]})
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} does not hold results of scripts/benchmark") from error


def format_time(setting: str, seconds: float) -> str:
    if setting in GPU_SETTINGS.values():
        return f"{seconds * 1e6:,.0f} µs"
    return f"{seconds * 1e3:,.{1 if seconds < 0.02 else 0}f} ms"
