"""What a correct feed publishes for a book, worked out apart from the product so that it can judge it."""
