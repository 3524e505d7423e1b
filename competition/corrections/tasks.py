from competition.core.sweep import on_every_sweep
from competition.corrections.actions import resume_switches

on_every_sweep(resume_switches)
