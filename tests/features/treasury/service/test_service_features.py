from pytest_bdd import scenarios

scenarios(
    "treasury/records_from_bos.feature",
    "treasury/deals_built_by_the_service.feature",
    "treasury/changing_the_owner.feature",
    "treasury/aggregates_and_daily_totals.feature",
    "treasury/trades_from_ice.feature",
)
