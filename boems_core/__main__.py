"""`python -m boems_core` is the `boems` command."""

from boems_core.cli.main import main

if __name__ == "__main__":
    main()
