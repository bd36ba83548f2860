"""The `sapannot` command. Each subcommand is a module that is imported only when it is chosen."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import NoReturn

from sapannot import __version__
from sapannot.errors import SapannotError

COMMANDS = {
    "vcf": "annotate a VCF or BCF file",
    "score": "score variants such as BRAF:V600E or 7-140753336-A-T",
    "ensembl": "score a file in Ensembl's default variant format or GVF",
    "report": "rank the variants of a case into a short list",
    "explain": "show the evidence behind one score",
    "serve": "serve tracks to genome browsers, and pages to people",
    "export": "write track files for static hosting",
    "plugins": "list the plugins, their columns and their coverage",
    "setup": "add the bases that the pack lacks, once",
    "verify": "check packs, models and set-up files for damage",
    "build": "make or extend a pack",
    "train": "fit a model on labelled variants",
    "evaluate": "measure a model on labelled variants",
    "study": "rerun the experiments of a paper",
}
_ENDING = (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


@cache
def _prepare_heap() -> object:
    """Spares a run most of its page faults, which cost a tenth of a genome's time.

    Once glibc has freed a large block, it takes such blocks from its heap instead of mapping each
    anew (mallopt(3), on the dynamic M_MMAP_THRESHOLD). NumPy asks for huge pages where it puts a
    large array. The last array stays, so that the heap keeps that room; none is ever touched.
    """
    import numpy as np

    bytes(31 << 20)
    return [np.empty(30 << 20, np.uint8) for _ in range(6)][-1]


def _run(arguments: Sequence[str]) -> int:
    listed = "\n".join(f"  {name:<10}{summary}" for name, summary in COMMANDS.items())
    top = argparse.ArgumentParser(
        prog="sapannot",
        usage="sapannot COMMAND [options]",
        description=f"Tells which amino-acid changes are likely to cause disease.\n\n{listed}",
        epilog="`sapannot COMMAND --help` lists a command's options.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"sapannot {__version__}")
    top.add_argument("command", choices=COMMANDS, metavar="COMMAND", help=argparse.SUPPRESS)
    if not arguments or arguments[0] == "help":
        arguments = [*arguments[1:2], "--help"]
    if arguments[0] not in COMMANDS and os.path.isfile(arguments[0]):
        top.error(f"name a command first, as in `sapannot vcf {arguments[0]}`")
    name = top.parse_args(arguments[:1]).command

    # Importing makes many objects and no garbage.
    gc.disable()
    from sapannot.cli.options import parse
    from sapannot.files import reserve_standard_output
    from sapannot.guard import guarding

    _prepare_heap()
    command = import_module(f"sapannot.cli.{name}")
    options = parse(name, command, arguments[1:])
    gc.freeze()
    # Batches hold many small objects and few cycles, so frequent collection only costs time.
    gc.set_threshold(200_000)
    gc.enable()
    reserve_standard_output()
    # The registry only repeats the options of plugins.
    given = {key: value for key, value in vars(options).items() if key != "plugins"}
    with guarding(given.pop("output", None), given):
        return command.run(options) or 0


def _stop(number: int, frame: object) -> NoReturn:
    # A closed terminal sends its signal twice, and the second must not cut the tidying short.
    for one in _ENDING:
        signal.signal(one, signal.SIG_IGN)
    raise SystemExit(128 + number)


def main() -> int:
    # --jobs sets the number of cores; matrices here are too small to gain from BLAS's threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Ending by an exception removes unfinished files. What `nohup` has switched off stays so.
    for number in _ENDING:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    try:
        return _run(sys.argv[1:])
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (SapannotError, OSError) as error:
        if os.environ.get("SAPANNOT_TRACEBACK"):
            raise
        message = str(error)
        if isinstance(error, OSError) and error.strerror:
            message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        print("sapannot: error:", " ".join(message.splitlines()), file=sys.stderr)
        return getattr(error, "exit_status", 1)
