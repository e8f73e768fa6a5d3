"""The colours of every plot, picture and report: Okabe and Ito's, which colour-blind readers can tell apart."""

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#444444")
BLUE = COLOURS[0]
VERMILION = COLOURS[5]

_SHARE_IN_TINT = 0.3  # pale enough to read black text on


def colour(position: int) -> str:
    return COLOURS[position % len(COLOURS)]


def tint(position: int) -> str:
    """The colour mixed with white, as a background."""
    channels = bytes.fromhex(colour(position)[1:])
    return "#" + bytes(round(255 - _SHARE_IN_TINT * (255 - channel)) for channel in channels).hex()
