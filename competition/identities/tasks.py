from django.utils import timezone

from competition.core.sweep import on_every_sweep
from competition.identities.models import Handshake


@on_every_sweep
def forget_old_handshakes() -> None:
    old = Handshake.objects.filter(expires_at__lt=timezone.now())
    if old.exists():
        old.delete()
