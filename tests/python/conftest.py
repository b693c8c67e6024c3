import pytest

from elsewise import UnitRegressor
from shops import QUICK, make_shops


@pytest.fixture(scope="session")
def table():
    return make_shops()


@pytest.fixture(scope="session")
def X(table):
    return table.drop(columns="sales")


@pytest.fixture(scope="session")
def y(table):
    return table["sales"]


@pytest.fixture(scope="session")
def model(X, y):
    """Barely trained, for tests of plumbing."""
    return UnitRegressor("price", id="shop", random_state=7, **QUICK).fit(X, y)


@pytest.fixture(scope="session")
def units(model, X, y):
    return model.abduct(X, y)


@pytest.fixture(scope="session")
def trained(X, y):
    """Fitted with the defaults, for tests of what the numbers mean."""
    return UnitRegressor("price", id="shop").fit(X, y)
