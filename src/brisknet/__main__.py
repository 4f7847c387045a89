"""`python -m brisknet`, the same as the command."""

from brisknet.cli import main

if __name__ == "__main__":
    main()
