"""`python -m corrpipe` is the `corrpipe` command."""

from corrpipe.cli import main

if __name__ == "__main__":
    main()
