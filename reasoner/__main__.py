"""`python -m reasoner` is the command `reasoner`."""

from reasoner.command import main

if __name__ == "__main__":
    raise SystemExit(main())
