"""The options that several commands share."""

import math
import sys
from argparse import ArgumentError, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from types import ModuleType

from sapannot.context import Context
from sapannot.files import open_output
from sapannot.plugin.base import Option, PluginWithOptions
from sapannot.plugin.registry import Registry


def say(message: object) -> None:
    """Everything but data goes to standard error."""
    print(f"sapannot: {message}", file=sys.stderr)


def emit(text: str, output: str = "-") -> None:
    with open_output(output) as file:
        file.write(text.encode() + b"\n")


def whole(least: int, most: float = math.inf) -> Callable[[str], int]:
    """The type of an option."""
    limits = f"from {least} up" if math.isinf(most) else f"from {least} to {most}"

    def number(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise ArgumentTypeError(f"{text!r} is not a whole number {limits}")
        return int(text)

    return number


positive = whole(1)


def add_output(parser: ArgumentParser, about: str) -> None:
    def output(name: str) -> str:
        # Descriptor 1 itself is turned to standard error before the command runs.
        return "-" if name in ("/dev/stdout", "/dev/fd/1") else name

    parser.add_argument("-o", "--output", type=output, default="-", metavar="OUT", help=about)


def add_jobs(parser: ArgumentParser, cluster: bool = False) -> None:
    parser.add_argument("-j", "--jobs", type=positive, default=1, metavar="N", help="cores to use")
    if cluster:
        parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def add_pack(parser: ArgumentParser) -> None:
    parser.add_argument("--pack", metavar="DIR", help="a pack from `sapannot build`")


def add_scoring(parser: ArgumentParser) -> None:
    assembly = "GRCh38 or GRCh37; by default told from the input"
    parser.add_argument("--assembly", metavar="NAME", help=assembly)
    parser.add_argument("--fasta", metavar="FILE", help="a genome, plain or BGZF, to settle codons")
    add_pack(parser)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--predictor", metavar="NAME", help="one that `sapannot plugins` lists")
    choice.add_argument("--model", metavar="FILE", help="a model from `sapannot train`")
    parser.add_argument("--with-features", action="store_true", help="show every feature's value")
    more = "switch on an annotation plugin that `sapannot plugins` lists as off"
    parser.add_argument(
        "--annotate", dest="annotations", action="append", metavar="NAME", help=more
    )


def context_of(options: Namespace) -> Context:
    """The context for the options of `add_scoring`."""
    names = ("assembly", "fasta", "pack", "predictor", "model", "with_features", "annotations")
    context = Context(plugins=options.plugins, **{name: getattr(options, name) for name in names})
    # A fault of the model or of a plugin shows before any output is opened.
    _ = context.scorer, context.keys
    return context


def _add_loading(add: Callable[..., object]) -> None:
    for flag, metavar, about in (
        ("--plugin", "FILE.py", "load the plugins of a Python file"),
        ("--disable-plugin", "NAME", "switch a plugin off"),
    ):
        add(flag, metavar=metavar, help=about, action="append", default=[])


def parse(name: str, command: ModuleType, arguments: Sequence[str]) -> Namespace:
    """The options of a command and of the plugins, with their registry as `plugins`."""
    prog = f"sapannot {name}"
    early = ArgumentParser(prog, add_help=False, allow_abbrev=False)
    _add_loading(early.add_argument)
    given = early.parse_known_args(arguments)[0]
    registry = Registry(given.plugin, given.disable_plugin)

    example = f"example: {prog} {command.EXAMPLE}"
    parser = ArgumentParser(prog, description=command.__doc__, epilog=example, allow_abbrev=False)
    parser.set_defaults(plugins=registry)
    command.add_arguments(parser)
    group, added = parser.add_argument_group("plugins"), list[Option]()
    _add_loading(group.add_argument)
    plugins: list[PluginWithOptions] = [*registry.features.values(), *registry.annotations.values()]
    plugins += registry.studies.values() if name == "study" else ()
    for plugin in plugins:
        for option in plugin.options:
            # Plugins that declare the very same option share it.
            if name == "setup" or option.build != (name == "build") or option in added:
                continue
            try:
                group.add_argument(
                    f"--{option.name}",
                    dest=f"plugin {option.name}",
                    action="append" if option.many else "store",
                    metavar=option.metavar,
                    help=f"{plugin.name}: {option.help}".replace("%", "%%"),
                )
                added.append(option)
            except ArgumentError:
                registry.reject(plugin.name, f"--{option.name} is taken")
    options, extra = parser.parse_known_intermixed_args(arguments)
    if extra:
        unnamed = getattr(options, "output", None) == "-" and not extra[0].startswith("-")
        hint = "; an output follows -o" if unnamed else ""
        parser.error(f"unrecognized arguments: {' '.join(extra)}{hint}")
    registry.settings = {one.name: getattr(options, f"plugin {one.name}") for one in added}
    for problem in registry.problems.values() if name != "plugins" else ():
        say(f"warning: going on without {problem}")
    return options
