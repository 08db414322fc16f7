"""Krippendorff's alpha on long ratings from Parquet, on two local workers of 2 GB each.

python -m benchmarks.dask_alpha [--ratings 100000000]
"""

import argparse
import resource
import tempfile
import time

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

import pandas_agreement.dask  # noqa: F401

PER_FILE, PER_SUBJECT, COPIES = 2_000_000, 5, 0.7


def write(folder, n_ratings):
    """A subject's ratings are all in different files. A rater copies the truth or guesses, so alpha is COPIES²."""
    rng, n_subjects = np.random.default_rng(0), n_ratings // PER_SUBJECT
    truth = rng.integers(5, size=n_subjects, dtype=np.int8)
    for turn in range(PER_SUBJECT):
        for number, item in enumerate(np.array_split(rng.permutation(n_subjects), -(-n_subjects // PER_FILE))):
            rating = np.where(rng.random(len(item)) < COPIES, truth[item], rng.integers(5, size=len(item)))
            rater = rng.integers(1000, size=len(item)) * PER_SUBJECT + turn
            pd.DataFrame({"item": item, "rater": rater, "rating": rating}).to_parquet(
                f"{folder}/{turn}-{number}.parquet"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ratings", type=int, default=100_000_000)
    n_ratings = parser.parse_args().ratings
    loopback = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit="2GB", processes=True, **loopback) as cluster,
        Client(cluster) as client,
    ):
        write(folder, n_ratings)
        start = time.perf_counter()
        ratings = dd.read_parquet(folder).agree()
        read = time.perf_counter()
        result = ratings.krippendorff_alpha().iloc[0]
        done = time.perf_counter()
        peak = max(client.run(lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss).values())
    print(f"alpha {result.estimate:.5f} [{result.ci_low:.5f}, {result.ci_high:.5f}] on {result.n_subjects:,} subjects")
    print(f"read, shuffled and encoded in {read - start:.0f} s; alpha in {done - read:.0f} s")
    print(f"peak memory of a worker: {peak / 1e6:.2f} GB")
    assert abs(result.estimate - COPIES**2) < 4 * result.std_error


if __name__ == "__main__":
    main()
