"""How many cores this process may really use, which in a container is not how many it can see."""

import os
from contextlib import suppress
from math import ceil, inf
from pathlib import Path

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def usable_cores() -> int:
    has_affinity = hasattr(os, "sched_getaffinity")  # Only Linux has.
    allowed = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    return ceil(min([allowed, *map(quota, cgroup_folders())]))


def cgroup_folders() -> list[Path]:
    """Linux limits a process by its own group and by each one above it."""
    folders = []
    with suppress(OSError):
        for line in OWN_CGROUPS.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                group = Path(name.lstrip("/"))
                folders += [CGROUPS / controllers / each for each in (group, *group.parents)]
    return folders


def quota(folder: Path) -> float:
    """A group's processor time, in cores. No limit is "max" in version 2, and -1 in version 1."""
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            time, period = " ".join((folder / name).read_text() for name in names).split()
            return int(time) / int(period) if int(time) > 0 else inf
    return inf
