"""Sweeps: one parent run, a nested run for each trial, and a ranking that needs no clean labels."""

from corrpipe.sweeps.records import FailedTrial, SweepResult
from corrpipe.sweeps.sweep import run_sweep

__all__ = ["FailedTrial", "SweepResult", "run_sweep"]
