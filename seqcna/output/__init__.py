"""The output folder and its file formats."""
