from tests.support.chance import steady_budgets

__all__ = ["steady_budgets"]
