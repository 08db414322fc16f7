import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import seaborn as sns
import seaborn.objects as so
from matplotlib.colors import to_rgb

from pandas_agreement import AgreementError, datasets

PICTURES = ["forest", "confusion", "pairs", "raters", "bland_altman", "agreement_chart"]
DOLLARS = ["$5_a", r"$\frac$", "_first"]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def graded(n=60):
    rng = np.random.default_rng(0)
    codes = np.digitize(rng.normal(size=(n, 1)) + 0.6 * rng.normal(size=(n, 2)), [-0.5, 0.5])
    return pd.DataFrame(np.array(DOLLARS)[codes], columns=["$a_b_c$", r"$\nope$"])


def texts(ax):
    ax.figure.canvas.draw()
    return [each for each in ax.figure.findobj(plt.Text) if each.get_visible() and each.get_text()]


@pytest.mark.parametrize("picture", PICTURES)
def test_draws_on_the_axes_given_with_labels_as_typed(picture):
    ratings, (_, ax) = graded().agree(categories=DOLLARS, level="ordinal"), plt.subplots()
    assert getattr(ratings.plot, picture)(*[ratings.category_kappa()] * (picture == "forest"), ax=ax) is ax
    typed = [text for text in texts(ax) if "$" in text.get_text()]
    assert typed
    assert not any(text.get_parse_math() for text in typed)
    assert len(plt.get_fignums()) == 1


@pytest.mark.parametrize("picture", PICTURES)
def test_long_labels_stay_inside_a_new_figure(picture):
    long = [f"moderate to severe narrowing of the vessel, grade {grade}" for grade in range(3)]
    df = graded().replace(dict(zip(DOLLARS, long, strict=True)))
    ratings = df.set_axis([f"consultant radiologist of the {site} hospital" for site in ("north", "south")], axis=1)
    figure = getattr(ratings.agree(categories=long, level="ordinal").plot, picture)().figure
    figure.canvas.draw()
    drawn = figure.get_tightbbox()
    assert (drawn.min > -0.05).all()
    assert (drawn.max < figure.get_size_inches() + 0.05).all()


def test_forest_draws_the_result_in_the_themes_colour():
    ratings = datasets.load("diagnoses").agree()
    result = ratings.category_kappa()
    with sns.color_palette(["#aa3377"]):
        ax = ratings.plot.forest(result)
    dots = ax.lines[-1]
    assert to_rgb(dots.get_color()) == to_rgb("#aa3377")
    np.testing.assert_allclose(dots.get_xdata(), result.estimate)
    np.testing.assert_allclose(np.array(ax.collections[0].get_segments())[..., 0], result[["ci_low", "ci_high"]])


def test_heatmaps_hold_the_tables():
    couples = datasets.load("couples")
    np.testing.assert_array_equal(couples.agree.from_crosstab().plot.confusion().images[0].get_array(), couples)
    judges = datasets.load("shrout_fleiss")
    drawn = judges.agree.plot.pairs(judges.agree.pearson()).images[0].get_array().filled(1)
    np.testing.assert_allclose(drawn, judges.corr())


def test_bland_altman_draws_differences_against_means():
    flow = datasets.load("peak_flow")
    ax, difference = flow.agree.plot.bland_altman(), flow.wright - flow.mini_wright
    np.testing.assert_allclose(ax.collections[0].get_offsets(), np.c_[flow.mean(axis=1), difference])
    limits = difference.mean() + np.array([0, -1.96, 1.96]) * difference.std()
    np.testing.assert_allclose([line.get_ydata()[0] for line in ax.lines[1:]], limits, rtol=1e-4)


def test_the_agreement_chart_has_a_square_for_each_agreement():
    table = datasets.load("spinal_pain")
    boxes = table.agree.from_crosstab().plot.agreement_chart().patches
    assert [box.get_width() for box in boxes] == [*table.sum(), *np.diag(table)]
    assert [box.get_height() for box in boxes] == [*table.sum(axis=1), *np.diag(table)]


def test_among_700_raters_only_those_who_guess_are_named():
    rng = np.random.default_rng(0)
    df = pd.DataFrame(
        {"item": np.arange(70_000) // 5, "rater": np.concatenate([rng.permutation(700) for _ in range(100)])}
    )
    careful = (rng.random(70_000) < 0.9) & (df.rater >= 3)
    df["rating"] = np.where(careful, rng.integers(3, size=14_000)[df.item], rng.integers(3, size=70_000))
    assert sorted(text.get_text() for text in df.agree.plot.raters().texts) == ["0", "1", "2"]
    assert len(df.agree.plot.pairs().get_yticklabels()) <= 25


def test_one_group_at_a_time():
    df = graded().assign(site=["north", "south"] * 30)
    with pytest.raises(AgreementError, match="group="):
        df.agree(by="site").plot.confusion()
    drawn = df.agree(by="site").plot.confusion(group="south").images[0].get_array()
    np.testing.assert_array_equal(drawn, df[1::2].agree(raters=list(df)[:2]).crosstab())


def test_results_go_to_seaborn_as_they_are():
    result, (_, (left, right)) = datasets.load("diagnoses").agree.category_kappa(), plt.subplots(1, 2)
    plot = so.Plot(result, x="estimate", y="category", xmin="ci_low", xmax="ci_high")
    plot.add(so.Dot()).add(so.Range()).on(left).plot()
    dots, ranges = left.collections
    np.testing.assert_allclose(dots.get_offsets()[:, 0], result.estimate)
    np.testing.assert_allclose(np.array(ranges.get_segments())[..., 0], result[["ci_low", "ci_high"]])
    pairs = datasets.load("shrout_fleiss").agree.pearson()
    sns.heatmap(pairs.pivot(index="rater_a", columns="rater_b", values="estimate"), ax=right)
    np.testing.assert_allclose(right.collections[0].get_array().compressed(), pairs.estimate)
