"""The errors that users can mend. Each message is one line that names the cause."""


class SapannotError(Exception):
    """Base of all errors that are reported without a traceback."""

    exit_status = 1


class DataError(SapannotError):
    """An input, pack or model is not what it must be."""


class AssemblyError(DataError):
    """An input is not on the assembly that it is read on."""


class PluginError(SapannotError):
    """A plugin that the run needs is missing or broke its contract."""


class UsageError(SapannotError):
    """The options make no sense."""

    exit_status = 2


class LineError(DataError):
    """A bad line, counted from 0 within its chunk. The reader adds the file and the line number."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(index, cause)
        self.index, self.cause = index, cause
