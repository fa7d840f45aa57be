"""Running detectors on Alleles, whether they came from arrays or from reads."""
