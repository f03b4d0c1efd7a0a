"""A formula: an expression, and the parts that it names."""

from dataclasses import dataclass, field

from reasoner.values.expression import Definition, Expression


@dataclass(frozen=True)
class Formula:
    """An expression with the parts that it names after `where`."""

    body: Expression
    definitions: tuple[Definition, ...] = ()
    # The only variables that the data must hold.
    columns: frozenset[str] = field(default=frozenset(), compare=False)

    # The printers load on first use, since checking a certificate prints nothing.
    def __str__(self) -> str:
        from reasoner.values.formula_text import formula_text

        return formula_text(self.body, self.definitions)

    def __repr__(self) -> str:
        return f"Formula({str(self)!r})"

    def latex(self) -> str:
        """The formula for LaTeX's math mode, without dollar signs."""
        from reasoner.values.latex import formula_latex

        return formula_latex(self.body, self.definitions)

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.latex()}$"
