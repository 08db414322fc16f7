"""The peers' fastest reasonable routes from a DataFrame to a bare number."""

from itertools import combinations

import krippendorff
import numpy as np
import pandas as pd
import pingouin
from scipy import stats
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater


def _counts(codes):
    return inter_rater.aggregate_raters(codes, n_cat=codes.max() + 1)[0]


def fleiss(df):
    return inter_rater.fleiss_kappa(_counts(df.to_numpy()))


def fleiss_of_text(df):
    return inter_rater.fleiss_kappa(_counts(pd.factorize(df.to_numpy().ravel())[0].reshape(df.shape)))


def fleiss_by_group(df):
    return df.groupby("group")[list(df.columns.drop("group"))].apply(fleiss)


def fleiss_bootstrap(df):
    counts, rng = _counts(df.to_numpy()), np.random.default_rng(0)
    resampled = [inter_rater.fleiss_kappa(counts[rng.integers(len(df), size=len(df))]) for _ in range(2000)]
    np.percentile(resampled, [2.5, 97.5])
    return inter_rater.fleiss_kappa(counts)


def cohen(df):
    return inter_rater.cohens_kappa(pd.crosstab(df.r0, df.r1).to_numpy(), return_results=False)


def cohen_of_all_pairs(df):
    return [cohen_kappa_score(a, b) for a, b in combinations(df.to_numpy().T, 2)]


def alpha(df):
    return krippendorff.alpha(df.to_numpy().T, level_of_measurement="nominal")


def alpha_of_long(df):
    counts = df.groupby(["item", "rating"]).size().unstack(fill_value=0)
    return krippendorff.alpha(value_counts=counts.to_numpy(), level_of_measurement="nominal")


def icc(df):
    long = df.rename_axis("item").reset_index().melt("item")
    return pingouin.intraclass_corr(long, targets="item", raters="variable", ratings="value").ICC


def kendall_w(df):
    ranks = stats.rankdata(df.to_numpy(), axis=0) - (len(df) + 1) / 2
    return (ranks.sum(1) ** 2).sum() / (df.shape[1] * (ranks**2).sum())


def kendall_tau(df):
    return stats.kendalltau(df.r0, df.r1).statistic


def spearman(df):
    return stats.spearmanr(df.r0, df.r1).statistic


def pearson(df):
    return stats.pearsonr(df.r0, df.r1).statistic
