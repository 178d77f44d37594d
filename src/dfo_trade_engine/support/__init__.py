"""What support needs to fix legs in ICE: digests, a list of failures, one leg's story, and a report."""
