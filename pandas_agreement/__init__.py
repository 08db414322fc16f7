"""Inter-rater agreement for pandas. Importing the package registers the `df.agree` accessor."""

from pandas_agreement.errors import AgreementError, AgreementWarning

__version__ = "0.1.0"

__all__ = ["AgreementError", "AgreementWarning"]
