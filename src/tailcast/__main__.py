"""``python -m tailcast``."""

from tailcast.cli import main

if __name__ == "__main__":
    main()
