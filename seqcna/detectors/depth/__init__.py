"""The depth detectors. The default finds large levels by CBS, and small events by a scan of many widths."""
