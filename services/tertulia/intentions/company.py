"""Reading the events on the topic "company", which say whose faces are in view."""

from tertulia_client import v1

COMPANY = "company"


def identities(event: v1.Event) -> list[v1.Identity]:
    """One for each face that is clear enough to tell. A stranger's is empty."""
    annotations = (each for mention in event.mentions.mentions for each in mention.annotations)
    return [each.identity for each in annotations if each.HasField("identity")]
