"""The `dicehall` command. A command's module is imported only when it runs."""

import gc
import os
import sys

from cyclopts import App

from dicehall.errors import PluginError, ProblemError

COMMANDS = {
    "serve": "Run the service.",
    "dump": "Back up the rooms to a file.",
    "restore": "Put a backup's rooms into either store.",
    "recover": "Issue a new token to a GM who lost theirs.",
    "roll": "Roll dice notation, such as 3d8+5.",
    "check": "Resolve a check of any game, or list them all.",
    "verify": "Check that the dice in a room's export were fair.",
    "odds": "Chart the exact odds of dice notation or of a check.",
    "game": "Test a game pack.",
    "openapi": "Write the documents that describe the API.",
}


def main() -> None:
    # Most of what a command allocates is classes and models that are never freed.
    gc.set_threshold(100_000)
    description = "Rules and dice rooms for tabletop role-playing games."
    app = App(name="dicehall", help=description, help_format="plaintext")
    for name, summary in COMMANDS.items():
        app.command(f"dicehall.cli.{name}:{name}", name=name, help=summary)
    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has exited. Without this, the flush at exit would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except ProblemError as error:
        sys.exit(error.detail)
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except PluginError as error:
        sys.exit(str(error))
    finally:
        # Collecting every class and model on the way out would take a quarter of a short command's time.
        gc.freeze()
