"""The one exception that users are meant to see."""


class DigitLabError(ValueError):
    """Something that the user can fix. Its message names the cause, in plain words."""
