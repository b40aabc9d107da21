"""People who were strangers when this conversation began. They exist in its memory only."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from tertulia.identity.gallery import centre
from tertulia.mesh.events import new_id
from tertulia_client import v1

MAX_SAMPLES = 5  # of each model


@dataclass(eq=False)
class Guest:
    id: str = field(default_factory=new_id)
    name: str = ""
    # The name belongs to someone who is stored, so it earns a greeting and no more.
    name_is_taken: bool = False
    consent: v1.Consent = v1.CONSENT_UNSPECIFIED
    samples: list[v1.Embedding] = field(default_factory=list)

    def identity(self, assurance: v1.Assurance) -> v1.Identity:
        """`assurance` is how sure it is that this guest is the one who speaks."""
        if not self.name:
            return v1.Identity(guest_id=self.id)
        if self.name_is_taken:
            return v1.Identity(name=self.name, assurance=v1.ASSURANCE_CLAIMED, guest_id=self.id)
        assurance = assurance if self.consent else v1.ASSURANCE_CLAIMED
        return v1.Identity(person_id=self.id, name=self.name, assurance=assurance)

    def may_be(self, sample: v1.Embedding) -> bool:
        """Whether nothing in this sample speaks against it. After a yes, more is at stake."""
        if not (own := self._own(sample)):
            return True
        if (sample.poor or sample.brief) and not self.consent:
            return True
        return float(centre(own) @ np.array(sample.values)) >= sample.doubt

    def keep(self, sample: v1.Embedding) -> bool:
        """Holds a sample that is good and agrees with the others."""
        own = self._own(sample)
        if not sample.model or sample.poor or len(own) >= MAX_SAMPLES or sample in self.samples:
            return False
        least = sample.threshold if self.consent else sample.doubt
        if own and centre(own) @ np.array(sample.values) < least:
            return False
        self.samples.append(sample)
        return True

    def _own(self, like: v1.Embedding) -> list[Sequence[float]]:
        return [sample.values for sample in self.samples if sample.model == like.model]
