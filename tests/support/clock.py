"""Letting time pass for a site that keeps running."""

from django.utils import timezone

from competition.hosting.models import Pulse


def run_until(time_machine, moment):
    time_machine.move_to(moment)
    Pulse.objects.update_or_create(pk=1, defaults={"served_at": timezone.now()})
