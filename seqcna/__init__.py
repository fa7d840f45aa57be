"""Copy-number changes and mosaic allelic imbalance."""
