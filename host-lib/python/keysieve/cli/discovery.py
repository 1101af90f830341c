"""A group of commands that imports only the one being run, to keep start-up short."""

import importlib
import importlib.util
from typing import Any

import click


class ModuleGroup(click.Group):
    """Each module of `package` whose name has no leading underscore offers its `command`."""

    def __init__(self, *arguments: Any, package: str, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._package = package

    def list_commands(self, ctx: click.Context) -> list[str]:
        import pkgutil

        modules = pkgutil.iter_modules(importlib.import_module(self._package).__path__)
        return [module.name for module in modules if self.get_command(ctx, module.name)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = f"{self._package}.{cmd_name}"
        if (
            not cmd_name.isidentifier()
            or cmd_name[0] == "_"
            or not importlib.util.find_spec(module)
        ):
            return None
        command: click.Command | None = getattr(importlib.import_module(module), "command", None)
        return command
