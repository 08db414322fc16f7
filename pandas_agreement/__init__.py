"""Inter-rater agreement for pandas. Importing the package registers the `df.agree` accessor."""

from pandas_agreement import datasets
from pandas_agreement.api.accessor import AgreeAccessor
from pandas_agreement.api.planning import sample_size
from pandas_agreement.api.ratings import Ratings
from pandas_agreement.errors import AgreementError, AgreementWarning
from pandas_agreement.results.interpret import interpret

__version__ = "0.1.0"

__all__ = ["AgreeAccessor", "AgreementError", "AgreementWarning", "Ratings", "datasets", "interpret", "sample_size"]
