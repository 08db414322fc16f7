import matplotlib
from hypothesis import HealthCheck, settings

matplotlib.use("agg")
settings.register_profile(
    "quick", derandomize=True, database=None, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
