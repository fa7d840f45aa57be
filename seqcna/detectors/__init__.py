"""Signal to Segments. Detectors take model types and open no files."""
