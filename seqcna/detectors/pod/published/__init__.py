"""The POD method as published: Baugher et al. 2013, BMC Genomics 14:367."""
