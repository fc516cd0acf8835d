"""What askance asks of a model whose predictions do not matter: an encoder, or one to cover."""

from askance.tasks.regress.task import REGRESS, Regress


class Embed(Regress):
    """The output is taken as a vector of features. Users cannot choose this task."""

    name = "embed"

    @property
    def stored_name(self) -> str:
        """Released stores and hashes record an encoder as a regression model."""
        return REGRESS.name


EMBED = Embed()
