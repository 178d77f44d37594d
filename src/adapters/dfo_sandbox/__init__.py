"""Stand-ins for outside systems, served over their real transports. They share no code with the product."""
