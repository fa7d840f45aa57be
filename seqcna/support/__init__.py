"""Plumbing that every layer shares: kernels, threads, progress and files."""
