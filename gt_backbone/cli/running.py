"""Running a command: its seed, and its errors and warnings as single lines."""

import os
import random
import re
import shlex
import sys
import warnings
from argparse import Namespace
from importlib import import_module
from typing import Any

# A keyword as the library's messages write it: "header=True", "layout='edges'", "columns=(0, 1)", "sheet=".
_KEYWORD = re.compile(r"(?<![\w'\"])([a-z_]+)=(True|False|'[^']*'|\((?:'[^']*'|[\d, ])*\)|\d*)")


def run_command(args: Namespace) -> int:
    """The exit status. ``python -X dev -m gt_backbone`` shows tracebacks."""
    args.is_seed_drawn = args.seed is None
    if args.is_seed_drawn:
        args.seed = random.SystemRandom().randrange(1_000_000)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: _complain(f"warning: {message}")
            import_module(f"gt_backbone.cli.{args.command.replace('-', '_')}").run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        _complain("interrupted")
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        _discard_output()
        return 141
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        _complain(f"error: {as_flags(_describe(error), args)}")
        return 1
    return 0


def given(args: Namespace, *names: str, prefix: str = "") -> dict[str, Any]:
    """The options that the user gave, as keywords."""
    return {name: value for name in names if (value := getattr(args, prefix + name)) is not None}


def as_flags(message: str, args: Namespace, prefix: str = "") -> str:
    """The message with each keyword that the command has spelt as its flag."""

    def flag(match: re.Match[str]) -> str:
        name, value = prefix + match[1], match[2]
        if not hasattr(args, name):
            return match[0]
        name = name.replace("_", "-")
        if value in ("True", "False"):
            return f"--{name}" if value == "True" else f"--no-{name}"
        words = [quoted or number for quoted, number in re.findall(r"'([^']*)'|(\d+)", value)]
        return shlex.join([f"--{name}", *words])

    return _KEYWORD.sub(flag, message)


def report(result: object, args: Namespace, *, is_random: bool = True, to_stderr: bool = False) -> None:
    """Print a summary, and the seed that repeats it if the user gave none."""
    text = as_flags(str(result), args)
    if is_random and args.is_seed_drawn:
        text += f"\n  to repeat this run, add --seed {args.seed}"
        args.is_seed_drawn = False
    stream = sys.stderr if to_stderr else sys.stdout
    encoding = stream.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except BrokenPipeError:  # the files are still wanted
        _discard_output()


def _discard_output() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, ValueError | OSError | MemoryError | ImportError) and str(error):
        return str(error)
    return f"{type(error).__name__}: {error}"


def _complain(message: str) -> None:
    print("gt-backbone:", *message.split(), file=sys.stderr)
