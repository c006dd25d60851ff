"""A parsed facade as files: `pictures` over the photo, and models in metres."""
