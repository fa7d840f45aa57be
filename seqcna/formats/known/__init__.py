"""Files of known variants and of dosage-sensitive places, as their publishers write them."""
