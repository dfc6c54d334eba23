"""`python -m hermes_lens.app`, for a caller that has our command on no PATH."""

from .cli import main

if __name__ == "__main__":
    main()
