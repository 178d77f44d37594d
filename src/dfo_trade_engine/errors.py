"""The errors that callers are expected to handle. Each message is one line and holds no secret."""


class DfoError(Exception):
    """The work failed and nothing was lost."""


class SettingsError(DfoError):
    """A setting or an argument is wrong, so trying again cannot help."""


class InputError(DfoError):
    """A file or a message cannot be read."""


class StorageError(DfoError):
    """The database cannot be reached, is not migrated, or refused a statement."""
