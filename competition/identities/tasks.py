from django.utils import timezone

from competition.core.sweep import on_every_sweep
from competition.core.transactions import delete_if_any
from competition.identities.models import Handshake


@on_every_sweep
def delete_old_handshakes() -> None:
    delete_if_any(Handshake.objects.filter(expires_at__lt=timezone.now()))
