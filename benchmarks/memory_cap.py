"""Large jobs under a cap of 2 GB on address space, and how soon input past a limit is refused.

python -m benchmarks.memory_cap
"""

import resource
import sys
import time

from benchmarks import frames
from pandas_agreement import AgreementError

CAP = 2 * 10**9


def jobs():
    """(name, call, whether it should be refused)."""
    measured = frames.measured(500_000, raters=2)
    for level in "interval", "ordinal":
        yield f"{level} alpha, 1M distinct values", lambda level=level: measured.agree.krippendorff_alpha(level), False
    yield "coincidence() of those", measured.agree.coincidence, True
    yield "a distance function on those", lambda: measured.agree.krippendorff_alpha(distance=lambda a, b: a != b), True
    yield "linear weights on those", lambda: measured.agree.cohen_kappa(weights="linear"), True
    crowd = frames.as_long(frames.wide(1_000_000, categories=1000), crowd=50_000).agree
    yield "nominal alpha, 5M ratings, 50,000 raters, 1,000 labels", lambda: crowd.krippendorff_alpha("nominal"), False
    yield "to_wide() of those", crowd.to_wide, True
    yield "counts() of those", crowd.counts, True
    yield "all pairs of those raters", crowd.cohen_kappa, True


def main():
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    met = True
    for name, call, past_limit in jobs():
        start, refused = time.perf_counter(), False
        try:
            call()
        except AgreementError:
            refused = True
        seconds = time.perf_counter() - start
        print(f"| {name} | {'refused' if refused else 'finished'} | {seconds:.2f} |", flush=True)
        met &= refused == past_limit and (seconds < 1 or not refused)
    return met


if __name__ == "__main__":
    sys.exit(0 if main() else "A target was missed.")
