"""Statistics of depth at targets, against normals that were captured in the same way."""
