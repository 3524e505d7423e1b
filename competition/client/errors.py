from collections.abc import Iterable


class PodiumError(Exception):
    """Why something was not done. `errors` has the API's shape, and `status` is the site's, if it spoke."""

    def __init__(self, errors: Iterable[dict[str, str]], status: int | None = None) -> None:
        self.errors, self.status = list(errors), status
        super().__init__(self.errors, status)

    def __str__(self) -> str:
        return "\n".join(error["message"] for error in self.errors)

    @property
    def codes(self) -> list[str]:
        return [error["code"] for error in self.errors]


def problem(code: str, message: str, status: int | None = None) -> PodiumError:
    return PodiumError([{"code": code, "message": message}], status)
