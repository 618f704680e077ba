"""The ways in which asymreg refuses."""


class AsymregError(Exception):
    """Any refusal. Its message says what is wrong and what to do."""


class InputError(AsymregError, ValueError):
    """An argument or a file that cannot be used."""


class FormulaError(InputError):
    """A formula that cannot be read, or that uses a name out of its place."""


class NoSolutionError(AsymregError):
    """A rule that has no root, or no interior minimum, on the problem given."""


class UnsupportedError(AsymregError):
    """A well-posed question that a layer cannot answer with certainty."""
