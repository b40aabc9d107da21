"""What the model says of a turn and of each word. The order of each list is that of its outputs."""

from enum import IntEnum, auto


class _Index(IntEnum):
    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[int]) -> int:
        return count


class Act(_Index):
    OTHER = auto()  # for the SMCalFlow model
    TELL = auto()
    ASK = auto()
    DESCRIBE = auto()
    RECALL = auto()
    ANSWER = auto()
    YES = auto()
    NO = auto()
    UNSURE = auto()
    SMALL_TALK = auto()
    GREET = auto()
    INTRODUCE = auto()
    GOODBYE = auto()
    STOP = auto()
    SEE = auto()
    SEEN = auto()
    IDENTITY = auto()
    ABILITIES = auto()
    MAKER = auto()
    PRIVACY = auto()
    WELLBEING = auto()
    WHO_AM_I = auto()
    FORGET_ME = auto()
    KEEP_PRIVATE = auto()
    REQUEST = auto()  # for something that the agent cannot do
    TAKE_BACK = auto()
    REMEMBER_ME = auto()
    WAS_DONE = auto()
    REPEAT = auto()
    MORE = auto()  # about whoever was last spoken of
    CORRECT = auto()  # a part of the statement just made


class Role(_Index):
    NONE = auto()
    SUBJECT = auto()
    OBJECT = auto()
    SOURCE = auto()  # whose view it is
    VERB = auto()
    LINK = auto()  # the rest of the predicate: "in", "allergic to"
    DENIED = auto()
    POSSIBLY = auto()
    PROBABLY = auto()
    FORMERLY = auto()
    GLADLY = auto()
    SADLY = auto()
    PRIVATELY = auto()


PHRASE_ROLES = (Role.SUBJECT, Role.OBJECT, Role.SOURCE)


class Kind(_Index):
    """Of a word in a phrase."""

    THING = auto()
    NAME = auto()
    ALIAS = auto()  # the name in "my sister Mira"


class Start(_Index):
    """What begins at a word that has a role, other than the turn's first clause."""

    NOTHING = auto()
    PHRASE = auto()  # the next of several: "tea and *coffee*"
    CLAUSE = auto()


class Setting(_Index):
    """What the turn follows. This is an input."""

    PLAIN = auto()
    CALENDAR = auto()  # any SMCalFlow turn
    YES_NO_QUESTION = auto()
    OPEN_QUESTION = auto()
    NAME_QUESTION = auto()


EMOTIONS = ("anger", "disgust", "fear", "joy", "sadness", "surprise", "neutral")
