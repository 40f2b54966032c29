"""What real archives of runs add: weather runs for wind farms, and an ensemble for rain.

Figures are log skills at the 90% and 98% levels, fitted on the first 60%. An archive is passed as
it was published, and with only the column that an expert would keep.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.arena import WORST_SKILL, Task, skills, task_of
from benchmarks.harness import SHARED
from benchmarks.suites.runs import chances

CASES = {
    "Wind farms, 6 hours": ("wind*", 6),
    "Wind farms, 24 hours": ("wind*", 24),
    "Rain, 1 day": ("rain*", 1),
}


def log_skills(task: Task, runs: pd.DataFrame | None) -> Iterator[float]:
    for quantile, chance in chances(task, task.data, runs).items():
        events = task.outcome > task.levels[quantile]
        found = skills(chance, events[task.test], events[task.train].mean())
        yield max(found["log_skill"], WORST_SKILL)


def rows() -> Iterator[dict[str, str]]:
    for case, (pattern, horizon) in CASES.items():
        found: dict[str, list[float]] = {"The series alone": [], "As published": [], "Picked": []}
        for path in sorted((SHARED / "arena/archives").glob(f"{pattern}_runs.parquet")):
            name, runs = path.stem.removesuffix("_runs"), pd.read_parquet(path)
            task = task_of(name, pd.read_parquet(path.with_stem(name)), horizon)
            task = replace(task, levels={q: u for q, u in task.levels.items() if q < 0.99})
            picked = runs.drop(columns=["u", "v", "wd"], errors="ignore")
            for own, archive in zip(found.values(), (None, runs, picked), strict=True):
                own.extend(log_skills(task, archive))
        yield {"Case": case} | {way: f"{np.mean(own):.3f}" for way, own in found.items()}
