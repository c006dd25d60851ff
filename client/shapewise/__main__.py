"""``python -m shapewise``."""

from shapewise.cli.main import main

main()
