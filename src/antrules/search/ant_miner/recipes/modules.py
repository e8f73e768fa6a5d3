"""The choices for each module. Users give them as lower-case names, and kernels see them as small integers."""

from enum import IntEnum, auto

# In place of a `Quality`: each ant draws its own.
DRAWN_QUALITY = -1
# In place of any choice: the user supplied a function.
OWN_FUNCTION = -2


class Covering(IntEnum):
    SEQUENTIAL = auto()
    PER_CLASS = auto()
    PITTSBURGH = auto()
    PITTSBURGH_PER_CLASS = auto()


class Colony(IntEnum):
    SINGLE = auto()
    POPULATION = auto()
    ACS = auto()
    DYNAMIC = auto()


class GraphKind(IntEnum):
    VERTEX = auto()
    EDGE = auto()
    LEVEL = auto()
    ATTRIBUTE = auto()
    DAG = auto()


class ClassChoice(IntEnum):
    MAJORITY = auto()
    PER_ANT = auto()
    PER_SEARCH = auto()


class Heuristic(IntEnum):
    ENTROPY = auto()
    DENSITY = auto()
    CLASS_DENSITY = auto()
    LAPLACE = auto()
    CORRELATION = auto()
    NONE = auto()


class Update(IntEnum):
    NORMALISED = auto()
    ANT_MINER3 = auto()
    GATED = auto()
    CONTRAST = auto()
    MAX_MIN = auto()
    ACS = auto()


class ListQuality(IntEnum):
    PESSIMISTIC = auto()
    ACCURACY = auto()


class Pruner(IntEnum):
    GREEDY = auto()
    GREEDY_FIXED = auto()
    CONFIDENCE = auto()
    HYBRID = auto()
    BACKTRACK = auto()
    BEST_PREFIX = auto()
    NONE = auto()


class PruneWhen(IntEnum):
    ALWAYS = auto()
    ITERATION_BEST = auto()
    BEST_SO_FAR = auto()


class Continuous(IntEnum):
    C45_BINS = auto()
    MDL_BINS = auto()
    KERNEL = auto()
    ENTROPY = auto()
    MDL = auto()
    DISCRIMINATION = auto()
    LAPLACE = auto()
    ARCHIVE = auto()


class Conflict(IntEnum):
    QUALITY = auto()
    CONFIDENCE = auto()
    FREQUENCY = auto()
    WEIGHTED_FREQUENCY = auto()
