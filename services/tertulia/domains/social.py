"""Turns that compute nothing: fences, pleasantries and the cues of a conversation."""

from tertulia.dataflow import Choice, Context, Puzzled, Refusal, at_start, function
from tertulia.dataflow.functions.answers import repeat, which
from tertulia.mesh.config import Section
from tertulia.mesh.registry import Registry
from tertulia.store.people import name_key
from tertulia_client import v1

# Each marks a kind of request that is out of scope.
FENCES = {
    "FenceAggregation": "I can't add up or compare events like that.",
    "FenceAttendee": "I can't do that with attendees. Try giving me their names.",
    "FenceConditional": "I can't act on a condition. Ask me to check first.",
    "FenceConferenceRoom": "I can't look up or book conference rooms.",
    "FenceDateTime": "I can't work out that date or time. Try saying it another way.",
    "FenceGibberish": "Sorry, I didn't understand that.",
    "FenceMultiAction": "I can only handle one of those at a time. Let's take them one by one.",
    "FenceNavigation": "I can't give directions or travel times.",
    "FenceOther": "Sorry, I can't do that. I can remember things, and help with your calendar.",
    "FencePeopleQa": "I can't look that up about people.",
    "FencePlaces": "I can't answer that about places.",
    "FenceRecurring": "I can't set up or change repeating events. I can do one event at a time.",
    "FenceReminder": "I can't set reminders, but I can put an event on your calendar.",
    "FenceScope": "Sorry, that's beyond me. I can help with your calendar, weather and places.",
    "FenceSpecify": "I need more to go on. Tell me what you'd like me to do.",
    "FenceSwitchTabs": "I can't open or switch screens.",
    "FenceTeams": "I can't do that with teams.",
    "FenceTriviaQa": "I don't know general facts, only what people here have told me.",
    "FenceWeather": "I can't answer that about the weather.",
}
PLEASANTRIES = {
    "PleasantryAnythingElseCombined": [
        "Let me know if there's anything else I can help with.",
        "You're welcome. Let me know if you need anything else.",
        "Okay. I'm here if you need me.",
    ],
    "GenericPleasantry": ["I'm here to help.", "Hello. What can I do for you?", "Glad to help."],
    "PleasantryCalendar": ["I can find, add, move and cancel events. What would you like to do?"],
    "WeatherPleasantry": ["I can look up the weather. Just tell me where and when."],
    "CancelScreen": ["Okay, I've dropped that."],
    "Goodbye": ["Goodbye."],
    "Stop": ["Okay."],
}
COURTESIES = "PleasantryAnythingElseCombined", "GenericPleasantry"
GLAD = *COURTESIES, "Goodbye"
# A listener's replies. None is an "okay", which would promise to do what may have been asked.
SYMPATHY = {
    v1.EMOTION_JOY: ["That's good to hear.", "I'm glad."],
    v1.EMOTION_SADNESS: ["I'm sorry to hear that.", "That sounds hard."],
    v1.EMOTION_FEAR: ["That sounds worrying.", "I'm sorry to hear that."],
    v1.EMOTION_ANGER: ["That sounds frustrating.", "I'm sorry about that."],
    v1.EMOTION_DISGUST: ["That doesn't sound pleasant.", "I'm sorry to hear that."],
}
LISTENING = ["I see.", "I hear you."]
AT_A_LOSS = ["I have no answer to that.", "I'm not sure what to say to that."]
# After these, whatever the agent asked is still open.
PAUSES = {
    "UserPauseResponse": ["Sure, take your time.", "Okay, let me know when you're ready."],
    "AgentStillHere": ["I'm still here."],
}


class AgentSettings(Section):
    """What the agent says about itself."""

    identity: str = "I'm Tertulia, an assistant that listens, remembers and helps you plan."
    abilities: str = (
        "I can remember what you tell me, keep your calendar, and look up people, places and "
        "the weather."
    )
    maker: str = "I'm an open source project, and I run on the computer of whoever set me up."
    privacy: str = (
        "I remember you only if you agree. What you tell me may then be shared with other people "
        'I know here, but never with strangers. Say "keep that between us" to make it a secret.'
    )
    wellbeing: str = "I'm fine, thank you."


@at_start
def about_agent(registry: Registry) -> dict[str, str]:
    return registry.config.section("agent", AgentSettings).model_dump()


@function(*FENCES)
def fence(context: Context) -> None:
    raise Refusal(FENCES[context.node.function])


@function(*PLEASANTRIES)
def pleasantry(context: Context) -> None:
    if context.node.function in COURTESIES:
        _insist_on_choice(context)
    context.tell(PLEASANTRIES[context.node.function])
    if context.node.function in GLAD:
        context.reply.emotion = v1.EMOTION_JOY


@function
def SmallTalk(context: Context) -> None:
    said = context.history.last.reply if context.history.last else ""
    is_question = context.turn.signal.text.rstrip().endswith("?")
    wordings = AT_A_LOSS if is_question else SYMPATHY.get(context.turn.emotion, LISTENING)
    context.tell([each for each in wordings if each != said])


def _insist_on_choice(context: Context) -> None:
    """A courtesy does not say which Megan, and must not drop the request unnoticed."""
    request = context.question().request
    if request and isinstance(choice := request.problem, Choice) and not choice.confirms:
        raise Puzzled(which(context, choice.options))


@function(*PAUSES)
def pause(context: Context) -> None:
    context.keep_question()
    context.tell(PAUSES[context.node.function])


@function
def RepeatAgent(context: Context) -> None:
    repeat(context)


@function
def NotUnderstood() -> None:
    raise Puzzled("Sorry, I didn't catch that. Could you say it another way?")


@function
def Greet(context: Context) -> None:
    context.reply.emotion = v1.EMOTION_JOY
    context.tell(f"Hello, {context.speaker.name}." if context.speaker.name else "Hello.")


@function
def Introduce(context: Context, name: str) -> None:
    context.reply.emotion = v1.EMOTION_JOY
    known = context.person_id and name_key(name) == name_key(context.speaker.name)
    context.tell(f"Hello, {name}." if known else f"Nice to meet you, {name}.")


@function
def WhoAmI(context: Context) -> None:
    name = context.speaker.name
    if context.person_id:
        context.tell(f"You're {name}.")
    else:
        unsure = f"I think you're {name}, but I can't be sure."
        context.tell(unsure if name else "I don't know who you are. What's your name?")


@function
def RememberMe(context: Context) -> None:
    """Whoever can be asked for their consent has been, by that intention."""
    if context.consented:
        context.tell("I do remember you, and what you tell me.")
    elif context.speaker.name:
        raise Refusal("I can only do that when I'm sure who you are.")
    else:
        context.tell("Gladly. What's your name?")


@function
def AboutAgent(context: Context, topic: str) -> None:
    about = context.registry.get(about_agent)
    if topic not in about:
        raise Refusal("I can't tell you that about myself.")
    context.tell(about[topic])
