"""The Quantum gateway: instruments from their topic into QXT files, each delivered once and in order."""
