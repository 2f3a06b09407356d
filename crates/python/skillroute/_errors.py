"""Why a call failed. A missing, damaged or stale index is never an error: the router repairs it or falls back."""


class Error(Exception):
    """Any of the others. Its message names the cause and the next step."""


class InvalidInput(Error, ValueError):
    """An entry, a case, a setting, an argument or the content of a file cannot be used."""


class UnknownId(Error, LookupError):
    """No enabled entry has this id. The message suggests near ones, and can be handed to the model."""


class FileError(Error, OSError):
    """A file or folder cannot be read or written."""


class MissingSource(FileError, FileNotFoundError):
    """A source does not exist, or nothing has been built in this index folder."""


class ModelError(Error):
    """The sentence encoder could not be fetched or run."""
