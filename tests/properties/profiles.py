"""How hard Hypothesis tries.

The default profile, `quick`, tries the same few examples on every run, so that only a change can fail a build.
`pytest -m hypothesis --hypothesis-profile=soak` tries many more, and new ones each time. It prints a failing example
with a `@reproduce_failure(...)` line, which repeats the failure when it is put above the test. Keep the example as an
`@example(...)`, so that `quick` tries it from then on.
"""

from hypothesis import HealthCheck, settings

QUICK = settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
SOAK = settings(QUICK, max_examples=25 * QUICK.max_examples, derandomize=False, print_blob=True)


def scaled(quick_examples):
    """Return `max_examples` for a test that needs more or fewer than most. Unlike a bare number, it grows in a soak."""
    return quick_examples * settings().max_examples // QUICK.max_examples
