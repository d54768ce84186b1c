"""What can go wrong, sorted by what the caller should do about it."""


class DataQualityError(Exception):
    """The base of every error that this package raises on purpose."""


class ConfigurationError(DataQualityError, ValueError):
    """An argument is wrong. Trying again cannot help."""


class SourceError(DataQualityError):
    """The source could not be opened, or was lost. Trying again may help."""


class SourceNotFoundError(SourceError):
    """There is no such table or file."""


class UntidyTextError(SourceError):
    """A file does not go on as it began: its encoding or its line ends change, or it has a line of blanks."""


class ExportError(DataQualityError):
    """An output could not be written. Trying again may help."""


class NotPublishedError(DataQualityError):
    """The rows of a split were asked for, but its checks did not pass."""


class CancelledError(DataQualityError):
    """The run was stopped before it had a verdict."""


class CheckError(DataQualityError):
    """One check cannot run on this table. It gets the status ``error``, and the others still run."""


class UnreadableFieldError(CheckError):
    """Not one of a field's values can be read as the check needs it."""
