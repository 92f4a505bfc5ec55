"""Kernel and energy tests."""
