"""What students are given besides the three data files: extra files, a data dictionary and pictures."""
