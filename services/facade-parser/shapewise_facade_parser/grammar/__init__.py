"""Binary split grammars: `syntax` reads them, and `rules` fits them to a model's classes."""
