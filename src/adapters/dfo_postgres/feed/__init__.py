"""What the ICE feed stores: its ledger, sightings, failures and bookmarks."""
