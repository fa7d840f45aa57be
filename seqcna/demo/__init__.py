"""Small inputs with known truth."""
