"""`Ratings`: a frame's ratings, described and encoded once."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import pandas as pd

from pandas_agreement.api.methods import Methods
from pandas_agreement.encoded.scale import Level
from pandas_agreement.reading.dataset import Dataset
from pandas_agreement.reading.read import read
from pandas_agreement.reading.spec import Names, Spec
from pandas_agreement.reading.tables import read_count_table, read_crosstab
from pandas_agreement.results.description import outline

# From pandas 3 on, a shallow copy is safe from later writes to the original.
_COPY_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


class Ratings(Methods):
    """A snapshot of the ratings in a frame, on which every method of the library can be called.

    `Ratings(df, ...)` is the same as `df.agree(...)`, in a form that editors and type checkers can see. The frame is
    checked and encoded once, and later changes to it do not reach the snapshot.

    Without keywords each row is a subject and each column a rater. A frame with the columns subject/rater/rating,
    item/rater/rating, item/annotator/label or task/worker/label, in any letter case, is read as long.

    Parameters
    ----------
    frame : DataFrame
        The ratings, wide or long.
    raters : list, optional
        Wide data: the rater columns, by default all that have no other role. Naming them switches off the check for
        columns that are no raters. Long data: the raters to keep.
    subject : label or list of labels, optional
        The columns or index levels that name the subject. In wide data, each row by default.
    rater : label, optional
        Long data: the column that names the rater.
    rating : label or list of labels, optional
        Long data: the column of ratings. Each column of a list is analysed on its own, under the key `variable`.
    by : label or list of labels, optional
        Give a result for each group, sorted, with all groups on one scale. A missing key is a group too.
    cluster : label, optional
        Subjects that share this value are not independent, such as the lesions of one patient.
    replicate : label or True, optional
        The column that tells apart one rater's repeated ratings of a subject. True numbers them in row order.
    frequency : label, optional
        The column that says how many subjects a row stands for.
    gold : label, optional
        The column of known answers, which may have gaps.
    level : {"nominal", "ordinal", "interval", "ratio"}, optional
        By default ordinal for an ordered Categorical, interval for numbers with fractions, and otherwise nominal.
    categories : list, optional
        The whole scale in order, unused points included.
    na_values : scalar or list, optional
        Further values that mean "not rated".

    Raises
    ------
    AgreementError
        If the frame cannot be read without guessing. The message names the cause and the cure.

    Examples
    --------
    >>> import pandas as pd
    >>> from pandas_agreement import Ratings
    >>> df = pd.DataFrame({"ann": ["low", "high", "mid"], "ben": ["low", "mid", None]})
    >>> Ratings(df, categories=["low", "mid", "high"])
    Ratings (wide): 3 subjects, 2 raters, 5 ratings
      raters: 'ann', 'ben'
      scale:  nominal, 3 categories: 'low' < 'mid' < 'high'
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        *,
        raters: Names = None,
        subject: Names = None,
        rater: Hashable = None,
        rating: Names = None,
        by: Names = None,
        cluster: Names = None,
        replicate: Names = None,
        frequency: Hashable = None,
        gold: Hashable = None,
        level: Level | None = None,
        categories: Iterable[Any] | None = None,
        na_values: Any = None,
    ) -> None:
        spec = Spec(
            raters, subject, rater, rating, by, cluster, replicate, frequency, gold, level, categories, na_values
        )
        self._snapshot = read(_frozen(frame), spec)

    @classmethod
    def from_counts(
        cls,
        frame: pd.DataFrame,
        *,
        subject: Names = None,
        by: Names = None,
        cluster: Names = None,
        frequency: Hashable = None,
        gold: Hashable = None,
        level: Level | None = None,
        categories: Iterable[Any] | None = None,
        na_values: Any = None,
    ) -> Ratings:
        """Read a table with a row for each subject and a column for each category, holding numbers of ratings.

        The columns' order is the scale's order, and an empty cell is 0. Raters are anonymous, so methods that
        compare particular raters are refused. The keywords are those of `Ratings`; `na_values` names columns to
        leave out.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("psychiatrists_counts").agree.from_counts()
        Ratings (counts): 10 subjects, 140 ratings
          scale:  nominal, 5 categories: 1 < 2 < 3 < 4 < 5
        """
        spec = Spec(None, subject, None, None, by, cluster, None, frequency, gold, level, categories, na_values)
        return cls._of(read(_frozen(frame), spec, read_count_table))

    @classmethod
    def from_crosstab(
        cls,
        frame: pd.DataFrame,
        *,
        by: Names = None,
        level: Level | None = None,
        categories: Iterable[Any] | None = None,
        na_values: Any = None,
    ) -> Ratings:
        """Read two raters' contingency table, without totals.

        Rows are matched to columns by label, and the columns' order is the scale's order. The raters are named after
        the two axes, or else "rows" and "columns". `by` names the columns or index levels that tell stacked tables
        apart. The other keywords are those of `Ratings`.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("bias_a").agree.from_crosstab()
        Ratings (crosstab): 100 subjects, 2 raters, 200 ratings
          raters: 'clinician_1', 'clinician_2'
          scale:  nominal, 2 categories: 'present' < 'absent'
        """
        spec = Spec(by=by, level=level, categories=categories, na_values=na_values)
        return cls._of(read(frame, spec, read_crosstab))

    @classmethod
    def _of(cls, dataset: Dataset) -> Ratings:
        ratings = cls.__new__(cls)
        ratings._snapshot = dataset
        return ratings

    @property
    def _dataset(self) -> Dataset:
        return self._snapshot

    def __repr__(self) -> str:
        return outline(self._snapshot)


def _frozen(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.copy(deep=not _COPY_ON_WRITE) if isinstance(frame, pd.DataFrame) else frame
