"""The contacts service."""

import asyncio
from collections.abc import AsyncIterator

from tertulia.domains.contacts.book import AddressBook
from tertulia.domains.contacts.cards import read_cards
from tertulia.domains.contacts.files import reading, receive
from tertulia.mesh.registry import Registry
from tertulia_client import v1


class Contacts:
    def __init__(self, registry: Registry) -> None:
        self._book = registry.get(AddressBook)

    async def import_contacts(
        self, requests: AsyncIterator[v1.ImportContactsRequest]
    ) -> v1.ImportContactsResponse:
        first, data = await receive(requests)
        with reading(first.file_name):
            return await asyncio.to_thread(lambda: self._book.add(read_cards(data)))
