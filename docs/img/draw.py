"""Redraw the manual's pictures: python docs/img/draw.py"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from pandas_agreement import datasets

HERE = Path(__file__).parent


def simulated_crowd():
    """Sixty raters of unequal output, of whom three guess."""
    rng = np.random.default_rng(0)
    skill = np.r_[0, 0, 0, rng.uniform(0.7, 0.8, 57)]
    truth = rng.integers(3, size=(1500, 1))
    labels = np.where(rng.random((1500, 60)) < skill, truth, rng.integers(3, size=(1500, 60)))
    rated = rng.random(labels.shape) < rng.permutation(np.geomspace(0.02, 0.4, 60))
    return pd.DataFrame(labels).add_prefix("worker ").where(rated)


diagnoses = datasets.load("diagnoses").agree()
diagnoses.plot.forest(diagnoses.category_kappa(), confidence=0.95).figure.savefig(HERE / "readme.png", dpi=100)

figure, axes = plt.subplots(3, 2, figsize=(13, 13), layout="constrained", gridspec_kw={"hspace": 0.06, "wspace": 0.06})
couples = datasets.load("couples").agree.from_crosstab(level="ordinal")
drawn = {
    "forest": couples.plot.forest,
    "confusion": diagnoses.plot.confusion,
    "pairs": datasets.load("shrout_fleiss").agree(level="interval").plot.pairs,
    "raters (a simulated crowd)": simulated_crowd().agree.plot.raters,
    "bland_altman": datasets.load("peak_flow").agree.plot.bland_altman,
    "agreement_chart": couples.plot.agreement_chart,
}
for ax, (name, draw) in zip(axes.flat, drawn.items(), strict=True):
    draw(ax=ax).set_title(name)
figure.savefig(HERE / "gallery.png", dpi=80, bbox_inches="tight")
