"""The ``shapewise`` command. Whatever is slow to import waits until a command needs it."""
