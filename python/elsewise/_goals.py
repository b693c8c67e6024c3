"""What makes an action better, and what a policy must keep to."""

from dataclasses import dataclass

from elsewise import _options, _questions
from elsewise._options import Name
from elsewise._questions import Costs

# A share of the units, such as "20%", or an amount of the costs. With no costs, 0.2 is a share too.
Budget = str | float | None


@dataclass(frozen=True)
class Goal:
    minimize: bool
    revenue: Name | None
    unit_cost: float | None
    cost: Costs | None
    by_quantile: float | None = None
    chance_above: float | None = None
    allow_unsupported: bool = False

    def to_json(self, columns: list[str]) -> str:
        criteria = {"quantile": self.by_quantile, "chance_above": self.chance_above}
        criterion = {name: value for name, value in criteria.items() if value is not None}
        if len(criterion) > 1:
            raise ValueError("compare either a quantile or the chance above a threshold, not both")
        return _options.to_json(
            criterion=criterion or None,
            minimize=self.minimize,
            revenue=None if self.revenue is None else _questions.action_name(self.revenue, columns),
            unit_cost=self.unit_cost,
            costs=_questions.costs(self.cost, columns),
            allow_unsupported=self.allow_unsupported,
        )


def targeting(budget: Budget, depth: int | None) -> str:
    return _options.to_json(budget=None if budget is None else str(budget), depth=depth)
