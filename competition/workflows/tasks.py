from competition.core.sweep import on_every_sweep
from competition.workflows.corrections import resume_switches
from competition.workflows.timed_reveal import reveal_all_due

on_every_sweep(resume_switches)
on_every_sweep(reveal_all_due)
