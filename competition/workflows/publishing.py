from django.db import transaction

from competition.hosting.access import Access
from competition.hosting.actions import mark_published


@transaction.atomic
def publish(access: Access) -> None:
    mark_published(access)
