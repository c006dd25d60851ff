"""One reader for each kind of file, and the data set layouts built from them."""
