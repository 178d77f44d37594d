"""Every command and context, by name. Nothing here is imported until it is run."""

from collections.abc import Mapping

type Registry = Mapping[str, Mapping[str, tuple[str, str]]]
"""Under each heading of `--help`, each command's place in `dfo_runner.cli.commands` and its line."""

COMMANDS: Registry = {
    "To try it out": {
        "demo": ("setup:demo", "Show the whole job on a sandbox, with no set-up."),
        "sandbox": ("sandbox:sandbox", "Serve a stand-in for an outside system."),
        "map": ("mapping:map_file", "Validate and map saved ICE legs, with no services."),
    },
    "For operators": {
        "migrate": ("setup:migrate", "Create or upgrade tables and topics."),
        "check": ("check:check", "Try the settings, the database, the topics and ICE."),
        "run": ("feed:run", "Poll ICE until stopped."),
        "poll": ("feed:poll", "Publish what has changed in ICE, once."),
        "translate": ("translate:translate", "Publish every source's trades as one kind of event."),
        "status": ("status:status", "Show how far the feed has come, and what needs attention."),
        "monitor": ("status:monitor", "Serve the database's metrics until stopped."),
    },
    "For operators, to put things right": {
        "backfill": ("feed:backfill", "Read a past range again, leaving the cursor alone."),
        "reconcile": ("feed:reconcile", "Compare every leg with ICE now."),
        "confirm": ("feed:confirm", "Let through a mass change that the brake holds."),
        "restore": ("feed:restore", "Rebuild the database from the topics."),
        "republish": ("feed:republish", "Refill the topics from the database."),
        "rebind": ("feed:rebind", "Move to the ICE host and destination now configured."),
        "held": ("held:held", "List, replay or discard the messages that consumers hold."),
    },
    "For support": {
        "failures": ("failures:failures", "List the legs to fix, or snooze some."),
        "show": ("show:show", "Show what was last published for a leg, and why it is held."),
        "report": ("support:report", "Write a page on data quality."),
        "notify": ("support:notify", "Mail support the legs to fix, and a daily report."),
    },
    "For treasury and compliance": {
        "treasury": ("treasury:treasury", "Report to Quantum, the treasury management system."),
        "regulatory": ("regulatory:regulatory", "Report transactions under MiFID II."),
    },
}

TREASURY_COMMANDS: Registry = {
    "The three services": {
        "entities": ("treasury.entities:entities", "Publish each broker deal's entity and branch."),
        "service": ("treasury.service:service", "Publish instruments for Quantum, in order."),
        "gateway": ("treasury.gateway:gateway", "Deliver instruments as QXT files, to a shadow or Quantum."),
    },
    "To look": {
        "status": ("treasury.inquiry:status", "Show the owners, and what has not reached Quantum."),
        "waiting": ("treasury.inquiry:waiting", "Show what waits for what, and since when."),
        "trace": ("treasury.inquiry:trace", "Follow a record back to its sources."),
        "files": ("treasury.gateway:files", "List the files that have failed or are on their way."),
        "compare": ("treasury.gateway:compare", "Compare our files with the legacy ones, by record."),
    },
    "To act": {
        "import-history": ("treasury.entities:import_history", "Load clients' past branches."),
        "seed": ("treasury.service:seed", "Name records that Quantum had before the service."),
        "switch": ("treasury.service:switch", "Move a type from BOS to the service, or back."),
        "retry": ("treasury.gateway:retry", "Send again what was in a file that Quantum refused."),
    },
}

MIGRATIONS = ("feed", "consuming", "trades", "treasury", "support", "regulatory")
"""Each is a module of `dfo_runner` whose `migrate` takes `Settings` and returns the topics that it created."""

DEFAULT_MIGRATIONS = ("feed", "consuming", "support")

DEMOS = ("feed", "regulatory", "treasury")
"""Each is a module of `dfo_demo` whose `play` takes a `DemoEnvironment`, and raises if its result is wrong."""
