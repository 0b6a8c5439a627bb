"""Triage: why a run failed, and what is going wrong in one that has not."""
