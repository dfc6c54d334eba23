"""Loaded into Hermes's interpreter: refuses every address but the scripted provider's.

Hermes has no switch for some look-ups, such as its model lists. They fail here before a name is
resolved or a packet is sent, and are noted in REFUSED_LOG.
"""

import os
import sys

PROVIDER = ("127.0.0.1", int(os.environ["PROVIDER_PORT"]))


def fence(event, arguments):
    if event in ("socket.connect", "socket.sendto"):
        target, allowed = arguments[1], arguments[1] == PROVIDER
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        target, allowed = arguments[0], arguments[0] == PROVIDER[0]
    else:
        return
    if not allowed:
        with open(os.environ["REFUSED_LOG"], "a") as log:  # noqa: PTH123
            print(target, file=log)
        raise ConnectionRefusedError(f"{target} is not the scripted provider")


sys.addaudithook(fence)
