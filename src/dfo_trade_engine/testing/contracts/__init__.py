"""A suite of pytest tests for each port. Subclass one to hold your own adapter to the same rules."""

import pkgutil

import pytest

pytest.register_assert_rewrite(*(suite.name for suite in pkgutil.iter_modules(__path__, f"{__name__}.")))
