import uuid

import pytest

from tests.support.s3 import BUCKET, s3_server


@pytest.fixture(scope="session")
def bucket(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")):
        yield f"s3://{BUCKET}"


@pytest.fixture(params=["folder", "s3"])
def location(request, tmp_path):
    """Where there is no registry yet."""
    if request.param == "folder":
        return str(tmp_path / "registry")
    return f"{request.getfixturevalue('bucket')}/{uuid.uuid4().hex}"
