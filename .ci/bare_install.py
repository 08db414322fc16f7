"""Check an installation without extras, from outside the checkout."""

from importlib.resources import files

from pandas_agreement import AgreementError, datasets

assert files("pandas_agreement").joinpath("py.typed").is_file()
assert all(len(datasets.load(name)) for name in datasets.catalogue().index)

ratings = datasets.load("diagnoses").agree()
assert round(ratings.fleiss_kappa().estimate.item(), 3) == 0.430  # Fleiss (1971)
try:
    ratings.plot.forest()
except (ImportError, AgreementError) as error:
    message = str(error)
else:
    message = "the plot was drawn"
assert "[plot]" in message, message
