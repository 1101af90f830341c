"""keysieve bench"""

import click

from keysieve.bench.report import show
from keysieve.cli.discovery import ModuleGroup
from keysieve.cli.options import json_option


@click.group(cls=ModuleGroup, package="keysieve.bench", invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """Measure this machine. Alone, it measures the scan and key generation."""
    if context.invoked_subcommand is None:
        from keysieve.bench import scan

        show("scan", scan.measure(), as_json)
