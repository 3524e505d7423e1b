from django.utils import timezone

from competition.api.kaggle.models import UploadTicket
from competition.api.kaggle.upload_tickets import LIFETIME
from competition.core.sweep import every


@every(seconds=600)
def forget_old_tickets() -> None:
    UploadTicket.objects.filter(issued_at__lt=timezone.now() - LIFETIME).delete()
