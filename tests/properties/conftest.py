"""Seeded and quick by default. To hunt for longer: pytest tests/properties --hypothesis-profile=thorough"""

from hypothesis import HealthCheck, settings

# The first example of a test compiles, so time says nothing here.
_shared = settings(deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow])
settings.register_profile("quick", _shared, max_examples=60, derandomize=True)
settings.register_profile("thorough", _shared, max_examples=2000, derandomize=False, print_blob=True)
settings.load_profile("quick")
