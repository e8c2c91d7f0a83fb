"""Works out peaks and waits from a published file, sharing nothing with the ledger.

Usage: plain.py slurm|alibaba FILE FROM TO, with the window in Unix seconds. Prints JSON.
"""

import calendar
import collections
import csv
import gzip
import json
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple


class Job(NamedTuple):
    queue: str
    asked: int
    start: int | None
    end: int
    thousandths: dict[str, int]


def slurm(path: str) -> Iterator[Job]:
    for line in gzip.open(path, "rt"):
        cells = line.split("|")
        asked, start, end = (calendar.timegm(time.strptime(cells[i], "%Y-%m-%dT%H:%M:%S")) for i in (10, 12, 13))
        held = dict(pair.split("=") for pair in cells[22].split(",") if pair)
        ran = cells[24] != "None assigned"
        yield Job(cells[5], asked, start if ran else None, end, {"cpu": 1000 * int(held.get("cpu", 0)), "gpu": 1000 * int(held.get("gres/gpu", 0))})


def alibaba(path: str) -> Iterator[Job]:
    for pod in csv.DictReader(open(path)):
        start = int(pod["scheduled_time"]) if pod["scheduled_time"] else None
        held = {"cpu": int(pod["cpu_milli"]), "gpu": int(pod["num_gpu"]) * int(pod["gpu_milli"])}
        yield Job(pod["qos"], int(pod["creation_time"]), start, int(pod["deletion_time"]), held)


def peaks(jobs: list[Job], resource: str, first: int, last: int) -> dict[str, float]:
    changes: dict[int, int] = collections.Counter({first: 0, last: 0})
    for job in jobs:
        if job.start is not None:
            changes[min(max(job.start, first), last)] += job.thousandths[resource]
            changes[min(max(job.end, first), last)] -= job.thousandths[resource]
    instants, held, stretches = sorted(changes), 0, []
    for at, following in zip(instants, instants[1:]):
        held += changes[at]
        stretches.append((held, at, following - at))
    peak = max(held for held, _, _ in stretches)
    figures = {"peak": peak / 1000, "peak_at": min(at for held, at, _ in stretches if held == peak)}
    figures["mean"] = sum(held * length for held, _, length in stretches) / 1000 / (last - first)
    elapsed = 0
    for held, _, length in sorted(stretches):
        elapsed += length
        for percent in (50, 95, 99):
            if 100 * elapsed >= percent * (last - first):
                figures.setdefault(f"p{percent}", held / 1000)
    return figures if peak else {}


def waits(jobs: list[Job], first: int, last: int) -> dict[str, float]:
    lengths = sorted(job.start - job.asked for job in jobs if job.start is not None and first <= job.start < last)
    figures: dict[str, float] = {
        "started": len(lengths),
        "abandoned": sum(job.start is None and first <= job.end < last for job in jobs),
        "waiting": sum(job.asked < last <= (job.end if job.start is None else job.start) for job in jobs),
    }
    if lengths:
        figures |= {name: lengths[-(-percent * len(lengths) // 100) - 1] for name, percent in (("p50", 50), ("p95", 95), ("max", 100))}
        figures["mean"] = sum(lengths) / len(lengths)
    return figures


def main(kind: str, path: str, first: int, last: int) -> None:
    everything = list({"slurm": slurm, "alibaba": alibaba}[kind](path))
    groups = {"total": everything} | {queue: [job for job in everything if job.queue == queue] for queue in {job.queue for job in everything}}
    figures = {}
    for group, jobs in groups.items():
        reports = {"waits": waits(jobs, first, last)} | {resource: peaks(jobs, resource, first, last) for resource in ("cpu", "gpu")}
        figures |= {f"{group} {report} {name}": value for report, own in reports.items() for name, value in own.items() if value}
    print(json.dumps(figures))


main(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
