"""HaplotypeCN, after Lin et al. 2014: phased alleles and the copies of each haplotype, from a cohort."""
