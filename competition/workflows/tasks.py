from competition.core.sweep import on_every_sweep
from competition.workflows.reveal import reveal_all_due

on_every_sweep(reveal_all_due)
