"""Our nodes notice when their launcher is gone. Other projects' programs need the kernel's help."""

import shutil


def tether() -> list[str]:
    """A prefix that ends a command with its parent, even after SIGKILL. Empty outside Linux."""
    return ["setpriv", "--pdeathsig", "TERM"] if shutil.which("setpriv") else []
