"""The ARM's code for each fault that the scenarios put in words."""

REJECTIONS = {
    "the report is a duplicate": "CON-023",
    "the ARM has no such report to cancel": "CON-024",
    "the buyer's LEI is not valid": "CON-070",
    "the instrument is not listed": "CON-412",
    "the decision maker is missing": "CON-570",
}
INSTRUMENT_PENDING = "CON-411"
