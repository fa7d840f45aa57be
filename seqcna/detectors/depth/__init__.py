"""The default depth detector: large levels by CBS, small events by a scan of many widths."""
