"""The one error that users see."""


class Refusal(Exception):
    """The job cannot be done. The message gives the place, the cause and the remedy, and nothing was written."""
