"""The ratings in other shapes, and as they were understood."""

from __future__ import annotations

from collections.abc import Hashable

import pandas as pd

from pandas_agreement.analysis.parts import named_pair, rater_places, require_full_ratings
from pandas_agreement.api.base import Family
from pandas_agreement.errors import AgreementError, show
from pandas_agreement.reading.dataset import Dataset
from pandas_agreement.results import structures
from pandas_agreement.results.description import description_frame


class Structures(Family):
    def describe(self) -> pd.DataFrame:
        """Say how the ratings were understood. Worth a look before any coefficient.

        Returns
        -------
        DataFrame
            A row for each group and variable: `layout`; `n_subjects`, `n_raters` and `n_ratings` (replicates count
            once); `min_ratings`, `mean_ratings` and `max_ratings` of a subject; `n_unpaired`, the subjects with fewer
            than two; `share_missing` of subjects × raters; and the scale's `level`, `ordered`, `n_categories` and
            `categories`. For counts, `n_raters` is the most ratings that a subject has.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("krippendorff").agree.describe()[["n_subjects", "n_raters", "n_ratings", "n_unpaired"]]
           n_subjects  n_raters  n_ratings  n_unpaired
        0          12         4         41           1
        """
        return description_frame(self._dataset)

    def to_wide(self, *, expand: bool = True) -> pd.DataFrame:
        """The cleaned ratings with a row for each subject and a column for each rater.

        The index holds the `by` columns, `variable`, the subject and `replicate`, as far as they apply.

        Parameters
        ----------
        expand : bool, default True
            Whether frequencies and crosstabs are written out as subjects numbered from 0. Otherwise the table gains a
            `frequency` column.

        Examples
        --------
        >>> import pandas as pd
        >>> df = pd.DataFrame({"item": [1, 1, 2], "annotator": ["ann", "ben", "ann"], "label": ["cat", "dog", "dog"]})
        >>> df.agree.to_wide()
        annotator  ann  ben
        item
        1          cat  dog
        2          dog  NaN
        """
        return structures.wide_frame(_with_known_cells(self._dataset), expand)

    def to_long(self, *, expand: bool = True) -> pd.DataFrame:
        """The cleaned ratings with a row for each rating, and none for gaps.

        The columns are the `by` columns, `variable`, the subject, `rater`, `replicate` and `rating`, as far as they
        apply.

        Parameters
        ----------
        expand : bool, default True
            As in `to_wide`.

        Examples
        --------
        >>> import pandas as pd
        >>> pd.DataFrame({"ann": ["cat", "dog"], "ben": ["dog", None]}).agree.to_long()
           subject rater rating
        0        0   ann    cat
        1        0   ben    dog
        2        1   ann    dog
        """
        return structures.long_frame(_with_known_cells(self._dataset), expand)

    def counts(self, *, expand: bool = True) -> pd.DataFrame:
        """How many raters put each subject (row) in each category (column). A rater's k replicates count 1/k each.

        Parameters
        ----------
        expand : bool, default True
            As in `to_wide`.

        Examples
        --------
        >>> import pandas as pd
        >>> pd.DataFrame({"ann": ["cat", "dog"], "ben": ["dog", "dog"]}).agree.counts()
                 cat  dog
        subject
        0          1    1
        1          0    2
        """
        return structures.counts_frame(_with_known_cells(self._dataset), expand)

    def crosstab(self, a: Hashable = None, b: Hashable = None) -> pd.DataFrame:
        """Two raters' contingency table over the subjects that both rated. It is square, with the whole scale.

        Parameters
        ----------
        a, b : label, optional
            The raters of the rows and of the columns. They may be left out where there are only two.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("krippendorff").agree.crosstab("A", "B")
        B  1  2  3  4  5
        A
        1  2  1  0  0  0
        2  0  3  0  0  0
        3  0  0  2  0  0
        4  0  0  0  1  0
        5  0  0  0  0  0
        """
        dataset = self._dataset
        require_full_ratings(dataset)
        pair = named_pair(dataset, a, b)
        if pair is None:
            rater_places(dataset, [])
            raise AgreementError(f"A crosstab is of two raters. Name them, as in crosstab({show(dataset.raters[:2])}).")
        return structures.crosstab_frame(dataset, *pair)

    def coincidence(self) -> pd.DataFrame:
        """Krippendorff's coincidence matrix: how often each two categories were given to one subject.

        Each ordered pair of ratings by different raters of a subject with m ratings adds 1 / (m − 1). So the matrix is
        symmetric, its diagonal holds the agreements, and it sums to the number of ratings that have a partner.

        References
        ----------
        Krippendorff (2011), Computing Krippendorff's alpha-reliability.

        Examples
        --------
        >>> from pandas_agreement import datasets
        >>> datasets.load("krippendorff").agree.coincidence().round(2)
                     1      2     3     4    5
        category
        1         7.00   1.33  0.33  0.33  0.0
        2         1.33  10.00  1.33  0.33  0.0
        3         0.33   1.33  8.00  0.33  0.0
        4         0.33   0.33  0.33  4.00  0.0
        5         0.00   0.00  0.00  0.00  3.0
        """
        dataset = self._dataset
        require_full_ratings(dataset)
        return structures.coincidence_frame(dataset)


def _with_known_cells(dataset: Dataset) -> Dataset:
    if dataset.unknown_cells:
        require_full_ratings(dataset)
    return dataset
