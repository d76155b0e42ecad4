"""The one base of every public result, which prints it and gives it to a notebook or to JSON."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from wlmc.results.base import Numbers, as_plain_values
from wlmc.views.text import printable


class Result(Numbers, ABC):
    """A subclass names its template in ``views/html/templates/notebook``, and gives a `summary`."""

    _template: ClassVar[str]

    @property
    @abstractmethod
    def summary(self) -> list[str]:
        """The result in plain words, line by line, as it prints."""

    def to_dict(self) -> dict[str, Any]:
        """Give the result as plain values, for JSON.

        Returns
        -------
        dict
            The attributes. Tables are lists of records, and an undefined value is None.
        """
        return as_plain_values(self)

    def _repr_html_(self) -> str:
        # It imports the wording of every kind of result.
        from wlmc.views.html.rendering import render_for_notebook

        return render_for_notebook(self._template, self)

    def __repr__(self) -> str:
        return "\n".join(map(printable, self.summary))
