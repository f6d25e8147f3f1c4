"""The one kind of error that is shown to people."""


class UserError(Exception):
    """A problem that a person can act on.

    The message is plain text that names the cause and the next step. Names to type go in backticks.
    The code stays the same when the message is reworded.
    """

    code = "bad_input"
