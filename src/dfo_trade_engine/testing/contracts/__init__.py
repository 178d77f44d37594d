"""A suite of pytest tests for each port. Subclass one to hold your own adapter to the same rules."""

import pytest

pytest.register_assert_rewrite(__name__)
