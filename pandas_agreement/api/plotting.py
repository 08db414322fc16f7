"""The pictures under `.plot`. Each imports its drawing code, and with it matplotlib, only when it is called."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import pandas as pd

from pandas_agreement.analysis.narrowing import one_panel, pair_as_numbers
from pandas_agreement.api.base import Family
from pandas_agreement.errors import AgreementError
from pandas_agreement.reading.dataset import Dataset

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.colors import Colormap


class Plotting(Family):
    @property
    def plot(self) -> Plots:
        """Pictures: `forest`, `confusion`, `pairs`, `raters`, `bland_altman` and `agreement_chart`. See `Plots`."""
        return Plots(self)


class Plots:
    """Pictures of the ratings, as in ``df.agree.plot.forest()``. They need the `plot` extra.

    Each returns its Axes: `ax`, or else that of a new figure sized to its labels. All but `forest` show one `by` group
    and one rating column, which `group` and `variable` pick where there are several. With several `by` columns, `group`
    is a tuple.
    """

    def __init__(self, ratings: Family) -> None:
        self._ratings = ratings

    def forest(
        self,
        result: pd.DataFrame | None = None,
        *,
        label: Hashable | list[Hashable] = None,
        confidence: float | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Estimates and their intervals, a line each, under a heading for each group.

        Beside coefficients, rows in the ratings' own units are written out and not drawn. Where there are too many rows
        to name, they are sorted by estimate.

        Parameters
        ----------
        result : DataFrame, optional
            Any result, or several stacked. By default `summary()`.
        label : label or list of labels, optional
            The columns that name a row; the first of several gives the headings. By default, those that vary.
        confidence : float, optional
            The level of the intervals, 0.95 for the summary. A result does not record its own, so with `result` this
            only names it in the heading.
        ax : Axes, optional

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> ratings = datasets.load("diagnoses").agree()
        >>> ratings.plot.forest(ratings.category_kappa()).get_yticklabels()[0].get_text()
        'Depression'
        """
        from pandas_agreement.plots.forest import forest

        if result is None:
            confidence = 0.95 if confidence is None else confidence
            result = self._ratings._on(self._ratings._dataset).summary(confidence=confidence)
        return forest(result, label, confidence, ax)

    def confusion(
        self,
        a: Hashable = None,
        b: Hashable = None,
        *,
        normalize: bool = False,
        group: Hashable = None,
        variable: Hashable = None,
        cmap: str | Colormap | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """A heatmap of which categories get confused: two raters' `crosstab`, or else everyone's `coincidence`.

        The shade follows the square root of the count, so that the diagonal does not wash out the disagreements.

        Parameters
        ----------
        a, b : label, optional
            The raters of the rows and of the columns.
        normalize : bool, default False
            Show each cell as a share of its row.
        group, variable, ax : optional
            See `Plots`.
        cmap : str or Colormap, optional
            By default, shades of the theme's first colour.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("couples").agree.from_crosstab().plot.confusion().get_ylabel()
        'husband'
        """
        from pandas_agreement.plots.confusion import confusion

        dataset, title = one_panel(self._ratings._dataset, group, variable)
        return confusion(self._square(dataset, a, b), normalize, cmap, title, ax)

    def pairs(
        self,
        result: pd.DataFrame | None = None,
        *,
        group: Hashable = None,
        variable: Hashable = None,
        cmap: str | Colormap | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """A rater × rater heatmap, to find cliques and loners. A pair without an estimate is blank.

        Parameters
        ----------
        result : DataFrame, optional
            A result with one row for each pair. By default Cohen's kappa, with quadratic weights for ordinal ratings,
            or Lin's concordance for measurements.
        group, variable, ax : optional
            See `Plots`.
        cmap : str or Colormap, optional
            By default, shades of the theme's first colour.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> judges = datasets.load("shrout_fleiss").agree(level="interval")
        >>> judges.plot.pairs(judges.spearman()).images[0].colorbar.ax.get_ylabel()
        "Spearman's rho (ordinal)"
        """
        from pandas_agreement.plots.pairs import pairs

        if result is not None:
            return pairs(_as_given(result, group, variable), cmap, "", ax)
        dataset, title = one_panel(self._ratings._dataset, group, variable)
        ratings, level = self._ratings._on(dataset), dataset.variables[0].source.scale.resolve_level()
        if level in ("interval", "ratio"):
            return pairs(ratings.lin_ccc(ci=None), cmap, title, ax)
        return pairs(ratings.cohen_kappa(weights="quadratic" if level == "ordinal" else None, ci=None), cmap, title, ax)

    def raters(
        self,
        result: pd.DataFrame | None = None,
        *,
        group: Hashable = None,
        variable: Hashable = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Each rater's agreement with the others against their number of ratings, with outliers marked.

        An outlier is at least 0.1 from the median rater, with an interval that excludes the median even when widened
        for the number of raters (Bonferroni). The 12 clearest are named, or everyone in a panel of up to 12.

        Parameters
        ----------
        result : DataFrame, optional
            A result with one row for each rater. By default `rater_stats()`.
        group, variable, ax : optional
            See `Plots`.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> sorted(name.get_text() for name in datasets.load("krippendorff").agree.plot.raters().texts)
        ['A', 'B', 'C', 'D']
        """
        from pandas_agreement.plots.raters import raters

        if result is not None:
            return raters(_as_given(result, group, variable), "", ax)
        dataset, title = one_panel(self._ratings._dataset, group, variable)
        return raters(self._ratings._on(dataset).rater_stats(), title, ax)

    def bland_altman(
        self,
        a: Hashable = None,
        b: Hashable = None,
        *,
        group: Hashable = None,
        variable: Hashable = None,
        ax: Axes | None = None,
        **options: Any,
    ) -> Axes:
        """Two raters' differences, a − b, against their means, with the bias, the limits and a band for each interval.

        With replicates, each reading is paired with the other rater's in the same turn, since the limits are for single
        readings. Points that coincide are drawn as one with their summed area.

        Parameters
        ----------
        a, b : label, optional
            The two raters. They may be left out where there are only two.
        group, variable, ax : optional
            See `Plots`.
        **options
            Those of the method `bland_altman`, such as `ratio`, `limits` and `confidence`.

        References
        ----------
        Bland and Altman (1999), Statistical Methods in Medical Research 8, 135-160.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("peak_flow").agree.plot.bland_altman().get_ylabel()
        'wright − mini_wright'
        """
        from pandas_agreement.plots.bland_altman import bland_altman

        dataset, title = one_panel(self._ratings._dataset, group, variable)
        pair = self._ratings._on(pair_as_numbers(dataset, a, b))
        result = pair.bland_altman(**options)
        return bland_altman(pair.to_wide(expand=False), result, title, ax)

    def agreement_chart(
        self,
        a: Hashable = None,
        b: Hashable = None,
        *,
        partial: bool | None = None,
        group: Hashable = None,
        variable: Hashable = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Bangdiwala's chart: for each category, a box of the raters' totals with a square of their agreements in it.

        Perfect agreement fills every box, and B is the share of their area that is filled. Boxes that stray from the
        diagonal show that one rater uses a category more often.

        Parameters
        ----------
        a, b : label, optional
            The raters of the y and x axes. Without them, more than two raters are pooled as in `coincidence`.
        partial : bool, optional
            Whether to shade ratings that are one step apart. By default, for any level above nominal.
        group, variable, ax : optional
            See `Plots`.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> ax = datasets.load("bias_b").agree.from_crosstab().plot.agreement_chart()
        >>> ax.get_legend().get_title().get_text()
        "Bangdiwala's B = 0.35"
        """
        from pandas_agreement.plots.agreement_chart import agreement_chart

        dataset, title = one_panel(self._ratings._dataset, group, variable)
        scale = dataset.variables[0].source.scale
        if partial:
            scale.require_order("partial=True")
        partial = scale.level not in ("nominal", None) if partial is None else partial
        return agreement_chart(self._square(dataset, a, b), partial, title, ax)

    def _square(self, dataset: Dataset, a: Hashable, b: Hashable) -> pd.DataFrame:
        ratings = self._ratings._on(dataset)
        pooled = a is None and b is None and len(dataset.raters) != 2
        table: pd.DataFrame = ratings.coincidence() if pooled else ratings.crosstab(a, b)
        return table


def _as_given(result: pd.DataFrame, group: Hashable, variable: Hashable) -> pd.DataFrame:
    if group is not None or variable is not None:
        raise AgreementError(
            "group= and variable= pick from the ratings. To pick from a result, use result.query(...)."
        )
    return result
