"""What an allele does to each transcript that it touches."""
