from pytest_bdd import scenarios

scenarios("regulatory")
