"""Our time from a DataFrame to a tidy result with its interval, against the peers' time to a bare number.

python -m benchmarks.speed [--scale 0.3] [--raters 8] [--categories 10] [words of a job's name]
"""

import argparse
import sys
from functools import partial

import numpy as np
import pandas as pd

import pandas_agreement  # noqa: F401
from benchmarks import frames, peers
from benchmarks.measure import peak_memory, timed_in_turn


def nominal_alpha(df):
    return df.agree.krippendorff_alpha("nominal")


def jobs(scale, m, categories):
    """(name, target ratio, make the frame, our call, the peer's call)."""
    n = round(100_000 * scale)
    wide = partial(frames.wide, raters=m, categories=categories)
    yield "Fleiss, integers", 25, lambda: wide(10 * n), lambda df: df.agree.fleiss_kappa(), peers.fleiss
    yield "Cohen", 8, lambda: wide(10 * n, raters=2), lambda df: df.agree.cohen_kappa(), peers.cohen
    yield "alpha with gaps", 12, lambda: wide(10 * n, gaps=0.2), nominal_alpha, peers.alpha
    yield (
        "Fleiss, text",
        10,
        lambda: frames.as_text(wide(5 * n)),
        lambda df: df.agree.fleiss_kappa(),
        peers.fleiss_of_text,
    )
    yield "six ICCs", 30, lambda: frames.measured(n, m), lambda df: df.agree.icc(), peers.icc
    yield "Kendall's W, Likert", 3, lambda: wide(2 * n), lambda df: df.agree.kendall_w(), peers.kendall_w
    yield (
        "alpha, long, 5,000 raters",
        2.5,
        lambda: frames.as_long(wide(10 * n // m), crowd=5000),
        nominal_alpha,
        peers.alpha_of_long,
    )
    yield (
        "Fleiss in 2,000 groups",
        10,
        lambda: frames.in_groups(wide(2 * n), 2000),
        lambda df: df.agree(by="group").fleiss_kappa(),
        peers.fleiss_by_group,
    )
    yield (
        "2,000 bootstrap resamples",
        20,
        lambda: wide(n // 10),
        lambda df: df.agree.fleiss_kappa(ci="bootstrap"),
        peers.fleiss_bootstrap,
    )
    yield (
        "Cohen, all pairs",
        30,
        lambda: wide(n // 5, raters=30),
        lambda df: df.agree.cohen_kappa(),
        peers.cohen_of_all_pairs,
    )
    yield "Cohen, small", 1, lambda: wide(100, raters=2), lambda df: df.agree.cohen_kappa(), peers.cohen_of_all_pairs
    for kind, make in ("Likert", wide), ("measured", frames.measured):
        for method in "kendall_tau", "spearman", "pearson":
            ours = partial(lambda method, df: getattr(df.agree, method)(), method)
            yield f"{method}, {kind}", 1, partial(make, 10 * n, raters=2), ours, getattr(peers, method)
    yield (
        "Kendall's W, measured",
        1,
        lambda: frames.measured(2 * n, m),
        lambda df: df.agree.kendall_w(),
        peers.kendall_w,
    )


def race(name, target, make, ours, peer):
    df = make()
    (our_time, result), (peer_time, number) = timed_in_turn([lambda: ours(df), lambda: peer(df)])
    np.testing.assert_allclose(result.estimate, number, rtol=0, atol=1e-9, err_msg=name)
    assert (result.ci_low < result.ci_high).all()
    peak = peak_memory(lambda: ours(df))
    return {
        "job": name,
        "frame": "{:,} × {}".format(*df.shape),
        "ours_ms": 1000 * our_time,
        "peer_ms": 1000 * peer_time,
        "ratio": peer_time / our_time,
        "target": target,
        "peak_MB": peak / 1e6,
        "of_input": peak / df.memory_usage(deep=True).sum(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the number of subjects")
    parser.add_argument("--raters", type=int, default=5)
    parser.add_argument("--categories", type=int, default=5)
    given = parser.parse_args()
    chosen = [
        job
        for job in jobs(given.scale, given.raters, given.categories)
        if not given.words or any(word in job[0] for word in given.words)
    ]
    table = pd.DataFrame([race(*job) for job in chosen])
    print(table.round(1).to_string(index=False))
    missed = table.job[table.ratio < table.target]
    sys.exit(f"Missed: {'; '.join(missed)}" if len(missed) else 0)
