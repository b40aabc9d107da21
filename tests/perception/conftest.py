import pytest

from tests.perception import dlib_model


@pytest.fixture(scope="session")
def face_model(eval_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("face-model")
    dlib_model.build(folder)
    return folder


@pytest.fixture
def photo(eval_data):
    """`photo(3)` is the enrolment photo of the fourth person, and `photo(3, 1)` their other one."""
    people = sorted(path for path in (eval_data / "faces").iterdir() if path.is_dir())[1::2]
    return lambda person, take=0: sorted(people[person].iterdir())[take]


@pytest.fixture
async def seeing(start_mesh, face_model):
    """A mesh that knows faces, and does not look for things."""
    return await start_mesh(vision={"faces": str(face_model), "things": False})
