"""Every command and context, by name. Nothing here is imported until it is run."""

COMMANDS = {
    "demo": ("dfo_runner.cli.demo:demo", "Show the whole job on a sandbox, with no set-up."),
    "migrate": ("dfo_runner.cli.migrate:migrate", "Create or upgrade tables and topics."),
    "poll": ("dfo_runner.feed.commands:poll", "Publish what has changed in ICE, once."),
    "run": ("dfo_runner.feed.running:run", "Poll until stopped."),
    "check": ("dfo_runner.feed.checking:check", "Try the settings, the database, the topics and ICE."),
    "status": ("dfo_runner.feed.status:status", "Show how far the feed has come, and what needs attention."),
    "monitor": ("dfo_runner.monitoring.commands:monitor", "Serve the database's metrics until stopped."),
    "map": ("dfo_runner.feed.mapping:map_file", "Validate and map saved ICE legs, with no services."),
    "backfill": ("dfo_runner.feed.commands:backfill", "Read a past range again, leaving the cursor alone."),
    "reconcile": ("dfo_runner.feed.commands:reconcile", "Compare every leg with ICE now."),
    "confirm": ("dfo_runner.feed.recovery:confirm", "Let through a mass change that the brake holds."),
    "restore": ("dfo_runner.feed.recovery:restore", "Rebuild the database from the topics."),
    "republish": ("dfo_runner.feed.recovery:republish", "Refill the topics from the database."),
    "rebind": ("dfo_runner.feed.recovery:rebind", "Move to the ICE host and destination now configured."),
    "notify": ("dfo_runner.support.notify:notify", "Mail support the legs to fix, and a daily report."),
    "failures": ("dfo_runner.support.failures:failures", "List the legs to fix, or snooze some."),
    "show": ("dfo_runner.support.show:show", "Show what was last published for a leg, and why it is held."),
    "report": ("dfo_runner.support.report:report", "Write a page on data quality."),
    "translate": ("dfo_runner.trades.commands:translate", "Publish every source's trades as one kind of event."),
    "treasury": ("dfo_runner.treasury.commands:treasury", "Report to Quantum, the treasury management system."),
    "regulatory": ("dfo_runner.regulatory.commands:regulatory", "Report transactions to an ARM, under MiFID II."),
    "held": ("dfo_runner.consuming.held:held", "List, replay or discard the messages that consumers hold."),
    "sandbox": ("dfo_runner.cli.sandbox:sandbox", "Serve a stand-in for an outside system."),
}
"""The click command, and its line in `dfo --help`."""

DEFAULT_CONTEXT = "feed"

MIGRATIONS = {
    "feed": "dfo_runner.feed.wiring:migrate",
    "consuming": "dfo_runner.consuming.wiring:migrate",
    "trades": "dfo_runner.trades.wiring:migrate",
    "treasury": "dfo_runner.treasury.migrating:migrate",
    "support": "dfo_runner.support.books:migrate",
    "regulatory": "dfo_runner.regulatory.wiring:migrate",
}
"""Each takes `Settings` and returns the names of the topics that it created."""

DEFAULT_MIGRATIONS = ("feed", "consuming", "support")

DEMOS = {
    "feed": "dfo_runner.feed.demo:play",
    "regulatory": "dfo_runner.regulatory.demo:play",
    "treasury": "dfo_runner.treasury.demo:play",
}
"""Each takes a `Stage`, and raises a `DfoError` if its result is wrong."""
