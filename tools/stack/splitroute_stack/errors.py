"""What can go wrong in bringing servers up. Each message is written for the person at the terminal."""


class StackError(Exception):
    """The local stack could not be brought up."""


class InstallFailed(StackError):
    """A missing program could not be downloaded or unpacked."""


class ProcessFailed(StackError):
    """A child ended, or never became ready. The message ends with the tail of its log."""


class FolderInUse(StackError):
    """Another stack is running on this data folder."""
