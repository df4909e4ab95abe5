import pytest

from toxsieve import Moderator


@pytest.fixture(scope="session")
def moderator():
    return Moderator()


@pytest.fixture(scope="session")
def full_ensemble():
    return Moderator(full_ensemble=True)
