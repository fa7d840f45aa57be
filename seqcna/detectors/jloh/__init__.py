"""Allelic imbalance along haplotypes."""
