"""Simulated frames of any size, for timing."""

import numpy as np
import pandas as pd


def wide(subjects, raters=5, categories=5, gaps=0.0):
    """Each rater copies the truth with probability 0.7, and otherwise guesses."""
    rng, shape = np.random.default_rng(0), (subjects, raters)
    truth = rng.integers(categories, size=(subjects, 1))
    ratings = np.where(rng.random(shape) < 0.7, truth, rng.integers(categories, size=shape))
    return pd.DataFrame(np.where(rng.random(shape) < gaps, np.nan, ratings) if gaps else ratings).add_prefix("r")


def measured(subjects, raters=5, gaps=0.0):
    rng, shape = np.random.default_rng(0), (subjects, raters)
    df = pd.DataFrame(rng.normal(50, 10, (subjects, 1)) + rng.normal(0, 5, shape)).add_prefix("r")
    return df.mask(rng.random(shape) < gaps) if gaps else df


def as_text(df):
    names = np.array([f"grade {code}" for code in range(df.max(axis=None) + 1)], object)
    return pd.DataFrame({rater: names[codes] for rater, codes in df.items()})


def as_long(df, crowd=None):
    """Shuffled rows. With `crowd`, each subject's raters are drawn from that many."""
    rng, (subjects, raters) = np.random.default_rng(1), df.shape
    rater = np.tile(np.arange(raters), (subjects, 1))
    if crowd:
        rater = (rng.integers(crowd, size=(subjects, 1)) + rng.integers(1, crowd // raters, df.shape).cumsum(1)) % crowd
    order = rng.permutation(df.size)
    long = {"rater": rater.ravel()[order], "rating": df.to_numpy().ravel()[order]}
    order //= raters
    return pd.DataFrame({"item": order, **long}, copy=False)


def in_groups(df, groups):
    return df.assign(group=np.random.default_rng(2).integers(groups, size=len(df)))
