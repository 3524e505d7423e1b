from tests.support.chance import fixed_seeds, steady_budgets

__all__ = ["fixed_seeds", "steady_budgets"]
