"""Hidden Markov models of germline copy number, for one person and for trios."""
