"""The commands in one program, and the exit status of each kind of failure."""

import atexit
import gc
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

import corrpipe
from corrpipe.afterwards import message_first
from corrpipe.cli.audit import WithBareRandom, audit
from corrpipe.cli.clean import clean
from corrpipe.cli.compare import compare
from corrpipe.cli.init import init
from corrpipe.cli.monitor import monitor
from corrpipe.cli.plugins import plugins
from corrpipe.cli.predict import predict
from corrpipe.cli.review import review
from corrpipe.cli.run import WithSeveralScores, evaluate, run
from corrpipe.cli.terminal import say
from corrpipe.cli.ui import ui
from corrpipe.errors import CannotSaveError, InputError, PluginError

# Plain help: formatting it with rich would take longer than all the rest of `--help`.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"]},
)
_PARSERS = {"audit": WithBareRandom, "evaluate": WithSeveralScores}
for command in (init, run, predict, monitor, evaluate, audit, review, clean, compare, ui, plugins):
    app.command(cls=_PARSERS.get(command.__name__))(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"corrpipe {corrpipe.__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Learn the true label from labels that are partly wrong, or from positives alone.

    Start with: corrpipe init TABLE --label COL, and then: corrpipe run
    """


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. Exit with 0 if done, 2 for wrong input, 3 for a failed requirement, and else 1."""
    if arguments is None:
        _own_the_process()
    with message_first():
        try:
            app(args=arguments, prog_name="corrpipe")
        except Exception as error:
            _fail(error)


def _own_the_process() -> None:
    """Set up the memory, the garbage collector, warnings and output, as only a program of its own may."""
    # Arrow's own allocator keeps some 50 MB that it has freed. The C library's can be made to give it back.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # The libraries' imports make millions of objects and no garbage. Scanning them costs seconds.
    gc.set_threshold(50_000, 20, 100)
    atexit.register(gc.freeze)
    if not sys.warnoptions:  # A library's warning about corrpipe's own call is nothing that a user can mend.
        warnings.filterwarnings("ignore", module=r"(corrpipe|matplotlib|pandas|openpyxl)(\.|$)")
        logging.getLogger("matplotlib").setLevel(logging.ERROR)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # A terminal that lacks a character must not fail a finished run.
            stream.reconfigure(errors="backslashreplace")


def _fail(error: Exception) -> NoReturn:
    from corrpipe.redaction import redact
    from corrpipe.tracking import TrackingError

    foreseen = (InputError, PluginError, CannotSaveError, TrackingError, OSError, MemoryError)
    if not isinstance(error, foreseen) or os.environ.get("CORRPIPE_TRACEBACK"):
        import traceback

        say(redact("".join(traceback.format_exception(error))))
    say(f"Error: {redact(_message(error))}")
    sys.exit(2 if isinstance(error, InputError) else 1)


def _message(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "The machine ran out of memory. Use fewer rows or columns, or a larger machine."
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}."
    return str(error) or type(error).__name__
