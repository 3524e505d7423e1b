from tests.support.seeds import fixed_secrets  # noqa: F401
