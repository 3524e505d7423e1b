import pytest

from tests.support.services import free_port


def test_a_new_installation_is_fine(new_site):
    assert {line.split()[1] for line in new_site().run("doctor").stdout.splitlines()} == {"fine"}


def test_each_wrong_setting_is_named_with_its_remedy(new_site):
    closed = free_port()
    site = new_site(
        DATABASE_URL=f"postgres://podium:hunter2@127.0.0.1:{closed}/podium",
        REDIS_URL=f"redis://127.0.0.1:{closed}",
        PODIUM_SMTP_HOST="127.0.0.1",
        PODIUM_SMTP_PORT=str(closed),
        PODIUM_MAX_UPLOAD="5",
    )
    result = site.run("doctor", check=False)
    assert result.returncode == 1
    for remedy in (
        "correct DATABASE_URL",
        "unset REDIS_URL",
        "PODIUM_SMTP_*",
        "Set PODIUM_URL",
        "mean PODIUM_MAX_UPLOAD_MB?",
    ):
        assert remedy in result.stdout
    assert "hunter2" not in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PODIUM_URL", "podium.example.edu"),
        ("DATABASE_URL", "mysql://x"),
        ("PODIUM_MAX_ROWS", "5e"),
        ("PODIUM_MAX_ROWS", "0"),
    ],
)
def test_a_malformed_setting_stops_any_command_with_one_line(new_site, name, value):
    result = new_site(**{name: value}).run("serve", check=False)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert result.stderr.startswith(f"{name} must be")
