import click
import click.shell_completion


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def command(shell: str) -> None:
    """Print the script that completes keysieve's commands in SHELL.

    In bash, for example: eval "$(keysieve completion bash)"
    """
    root = click.get_current_context().find_root().command
    click.shell_completion.shell_complete(
        root, {}, "keysieve", "_KEYSIEVE_COMPLETE", f"{shell}_source"
    )
