"""Options that mean the same on every consumer's command."""

import click

once_option = click.option("--once", is_flag=True, help="Do what there is to do now, and stop.")
