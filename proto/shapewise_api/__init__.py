"""The contracts, and what every interface derives from them."""
