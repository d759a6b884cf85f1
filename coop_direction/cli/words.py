"""Text on its way from and to the terminal."""

import argparse
import re


def allow_negative_numbers(parser: argparse.ArgumentParser) -> None:
    """argparse would take `-1,2` or `-1e3` for an option."""
    parser._negative_number_matcher = re.compile(r"^-\.?\d")


def printable(line: str) -> str:
    """Names and warnings come from the network, and must not be able to command the terminal."""
    return "".join(c if c.isprintable() else "?" for c in line)
