#!/usr/bin/env python
"""The same command as `podium`."""

from competition.config.command import main

if __name__ == "__main__":
    main()
