import pytest

from competition.accounts.actions import create_user
from competition.accounts.models import User
from competition.core.refusals import Invalid


def test_a_placeholder_neither_reserves_an_address_nor_gets_in_the_way_of_signing_in(db, client):
    for _ in range(2):
        User.objects.create(email="dee@example.org", is_placeholder=True, is_active=False)
    account = create_user("Dee@example.org", "Dee", "correct horse")
    with pytest.raises(Invalid):
        create_user("dee@example.org")
    assert "Email address" in client.get("/sign-in").text
    client.post("/sign-in", {"username": "DEE@example.org", "password": "correct horse"})
    assert client.session["_auth_user_id"] == str(account.pk)
