"""Names the extra that provides a missing library."""

EXTRAS = {
    "alembic": "sql",
    "botocore": "s3",
    "click": "cli",
    "confluent_kafka": "fast",
    "filelock": "files",
    "httpx": "ice",
    "jinja2": "mail",
    "kafka": "kafka",
    "paramiko": "treasury",
    "lxml": "regulatory",
    "prometheus_client": "settings",
    "psycopg": "postgres",
    "pythonjsonlogger": "cli",
    "rich": "cli",
    "sqlalchemy": "sql",
    "stdnum": "regulatory",
    "tenacity": "service",
    "typed_settings": "settings",
}


def advice_for(error: ModuleNotFoundError) -> str | None:
    """Return one line on what to install, or None if no extra has the module."""
    module = (error.name or "").partition(".")[0]
    if module not in EXTRAS:
        return None
    return (
        f"{module} is not installed. Install the package again with its extra [{EXTRAS[module]}], "
        "or with [service] for all that the feed needs."
    )
