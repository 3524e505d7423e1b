"""One lock for each league orders changes to its settings, its list of rounds and its grades."""

from collections.abc import Iterator
from contextlib import contextmanager

from competition.core.refusals import or_not_found
from competition.core.transactions import write_transaction
from competition.hosting.models import new_revision
from competition.leagues.models import League
from scoring.language import _


@contextmanager
def league_locked(league: League) -> Iterator[None]:
    """A transaction in which `league` is up to date. Take it before any round's lock."""
    with write_transaction():
        row = League.objects.select_for_update(no_key=True).filter(pk=league.pk).values().first()
        vars(league).update(or_not_found(row, _("The league has been deleted.")))
        yield


def mark_league_changed(league: League) -> None:
    league.revision = new_revision()
    League.objects.filter(pk=league.pk).update(revision=league.revision)
