"""Parent-of-origin detection in families."""
