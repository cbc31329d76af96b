"""`python -m scenescope` is the `scenescope` command."""

from scenescope.cli import main

if __name__ == "__main__":
    main()
