import pytest

from tertulia.domains.contacts.names import NameIndex

NAMES = [
    *("Megan Bowen", "Megan Ruiz", "Robert O'Neil", "Zoë Müller", "Tom Baker", "Catherine Okafor"),
    *("Stephen Ito", "Maryann Fox", "Dan Price", "Don Price", "Shawn Lindqvist"),
]
INDEX = NameIndex((name, name, "Biscuit" if name == "Tom Baker" else "") for name in NAMES)


@pytest.mark.parametrize(
    ("heard", "found"),
    [
        ("megan", ["Megan Bowen", "Megan Ruiz"]),
        ("Meghan", ["Megan Bowen", "Megan Ruiz"]),
        ("Megan B", ["Megan Bowen"]),
        ("Dr. Bowen", ["Megan Bowen"]),
        ("Megan Bowan", ["Megan Bowen"]),
        ("Bob", ["Robert O'Neil"]),
        ("oneil", ["Robert O'Neil"]),
        ("Zoe Muller's", ["Zoë Müller"]),
        ("biscuit", ["Tom Baker"]),
        ("Kathryn", ["Catherine Okafor"]),
        ("Steven", ["Stephen Ito"]),
        ("Mary Ann", ["Maryann Fox"]),
        ("Sean", ["Shawn Lindqvist"]),
        ("Lindquist", ["Shawn Lindqvist"]),
        ("Dan", ["Dan Price"]),
        ("Tim", []),
        ("Morgan", []),
        ("Megan Baker", []),
        ("", []),
    ],
)
def test_people_are_found_as_they_are_called(heard, found):
    assert INDEX.best(heard)[1] == found
