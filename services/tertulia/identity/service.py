"""IdentityService."""

import asyncio
from collections.abc import Sequence

import numpy as np
from grpc import StatusCode

from tertulia.identity import merging
from tertulia.identity.calibration import calibrate
from tertulia.identity.fusion import who_speaks
from tertulia.identity.gallery import Gallery, Snapshot
from tertulia.identity.matching import Comparison, check
from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia.store.people import People, check_name
from tertulia_client import v1
from tertulia_client.rpc import Fault, invalid


class Identities:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._database = registry.get(Database)
        self._people = registry.get(People)
        self._gallery = registry.get(Gallery)

    async def identify(self, request: v1.IdentifyRequest) -> v1.IdentifyResponse:
        snapshot = await self._snapshot()

        def compared(sample: v1.Embedding) -> Comparison | None:
            return Comparison(sample, snapshot, request.guests) if sample.model else None

        voice, faces = compared(request.voice), list(map(compared, request.faces))
        guests = {guest.person_id for guest in request.guests}
        speaker = who_speaks(voice, faces, request.recent, guests)
        speaker.name = snapshot.names.get(speaker.person_id, "")
        by_voice = bool(voice and voice.confident and voice.confident == speaker.person_id)
        response = v1.IdentifyResponse(speaker=speaker, by_voice=by_voice)
        for face in faces:
            identity = response.faces.add()
            if face and face.confident:
                identity.person_id, identity.assurance = face.confident, v1.ASSURANCE_RECOGNIZED
                identity.name = snapshot.names.get(face.confident, "")
        return response

    async def enroll(self, request: v1.EnrollRequest) -> v1.EnrollResponse:
        snapshot = await self._snapshot()
        if any(sample.poor for sample in request.samples):
            raise invalid("a poor sample cannot be enrolled")
        if len({(s.model, len(s.values)) for s in request.samples}) > len(
            {s.model for s in request.samples}
        ):
            raise invalid("the embeddings of one model have one size")
        matches = {Comparison(sample, snapshot).confident for sample in request.samples}
        person = await asyncio.to_thread(self._enroll, request)
        others = sorted(matches - {"", person.id})
        return v1.EnrollResponse(
            person=person,
            resembles=[v1.Person(id=each, name=snapshot.names[each]) for each in others],
        )

    async def read_templates(self, request: v1.ReadTemplatesRequest) -> v1.ReadTemplatesResponse:
        return v1.ReadTemplatesResponse(
            templates=self._gallery.of(self._people.require(request.name).id)
        )

    async def rename_person(self, request: v1.RenamePersonRequest) -> v1.RenamePersonResponse:
        return v1.RenamePersonResponse(person=await asyncio.to_thread(self._rename, request))

    async def merge_people(self, request: v1.MergePeopleRequest) -> v1.MergePeopleResponse:
        async def merge() -> v1.Person:
            person = await asyncio.to_thread(self._merge, request)
            await self._registry.get(v1.KnowledgeService).rebuild(v1.RebuildRequest())
            return person

        return v1.MergePeopleResponse(person=await asyncio.shield(merge()))

    async def calibrate(self, request: v1.CalibrateRequest) -> v1.CalibrateResponse:
        if request.reset:
            await asyncio.to_thread(self._gallery.set_thresholds, {}, only=True)
            return v1.CalibrateResponse()
        if not 0 < request.stranger_rate <= 0.5:
            raise invalid("the share of strangers must be above 0 and at most 0.5")
        snapshot = await self._snapshot()
        for sample in request.strangers:
            check(sample, snapshot)
        return v1.CalibrateResponse(calibrations=await asyncio.to_thread(self._calibrate, request))

    async def _snapshot(self) -> Snapshot:
        return self._gallery.current() or await asyncio.to_thread(self._gallery.read)

    def _enroll(self, request: v1.EnrollRequest) -> v1.Person:
        with self._database.transaction():
            if request.consent_given:
                person = self._people.find(request.name) or v1.Person(name=request.name)
                person.consent = v1.CONSENT_GIVEN
                self._people.save(person)
            elif (person := self._people.require(request.name)).consent != v1.CONSENT_GIVEN:
                raise Fault(StatusCode.FAILED_PRECONDITION, "they have not agreed to be remembered")
            for sample in request.samples:
                self._gallery.add(person.id, sample)
        return person

    def _rename(self, request: v1.RenamePersonRequest) -> v1.Person:
        with self._database.transaction():
            person = self._people.require(request.name)
            person.name = check_name(request.new_name)
            return self._people.save(person)

    def _merge(self, request: v1.MergePeopleRequest) -> v1.Person:
        with self._database.transaction() as sql:
            kept, duplicate = map(self._people.require, (request.name, request.duplicate))
            person = self._people.save(merging.merged(kept, duplicate))
            merging.move_rows(sql, duplicate.id, kept.id)
            self._people.remove(duplicate.id)
        return person

    def _calibrate(self, request: v1.CalibrateRequest) -> Sequence[v1.Calibration]:
        results = []
        for model, people in self._gallery.by_model().items():
            strangers = [
                np.array(s.values, np.float32)
                for s in request.strangers
                if s.model == model and not s.poor
            ]
            results.append(calibrate(model, people, strangers, request.stranger_rate))
        if not request.dry_run:
            self._gallery.set_thresholds({r.model: r.threshold for r in results if r.threshold})
        return results
