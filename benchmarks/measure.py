"""Time and memory of a call."""

import time
import tracemalloc


def timed(call, repeats=5, budget=2.0):
    """The least processor time of several calls, and the result. Slow calls are repeated less, quick ones more.

    There are always three, since the first pays for memory that a virtual machine has handed back to its host.
    """
    times = []
    while len(times) < 3 or (sum(times) < budget and (len(times) < repeats or sum(times) < budget / 20)):
        start = time.process_time()
        result = call()
        times.append(time.process_time() - start)
    return min(times), result


def timed_in_turn(calls, rounds=5, budget=0.8):
    """`timed` for each call. They take turns, so that a slow spell of the machine does not fall on one alone."""
    found, start = [], time.process_time()
    while not found or (len(found) < rounds and time.process_time() - start < rounds * budget * len(calls)):
        found.append([timed(call, budget=budget) for call in calls])
    return [min(each, key=lambda pair: pair[0]) for each in zip(*found, strict=True)]


def peak_memory(call):
    """The most bytes that Python and NumPy held during the call, beyond what they held before it."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
