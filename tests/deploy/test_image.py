"""The Dockerfile and the compose file, without a Docker engine."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import pytest
import yaml

from tests.deploy.dockerfile import Image
from tests.support.processes import Process, Redis, find_free_port
from tests.support.rooms import MemberClient

pytestmark = [
    pytest.mark.slow,
    pytest.mark.timeout(900),
    pytest.mark.skipif(sys.platform != "linux", reason="Images are Linux."),
]


@pytest.fixture(scope="module")
def image(pytestconfig):
    # Not under pytest's own directory, which the image's user cannot enter.
    with TemporaryDirectory() as directory:
        Path(directory).chmod(0o755)
        image = Image(pytestconfig.rootpath, Path(directory))
        shutil.rmtree(Path(directory, "build"))
        yield image


class Container(Process):
    """The image's command, as the image's user if the tests run as root, and on loopback."""

    def __init__(self, image, directory, **variables):
        user, group = image.instructions["USER"].split(":")
        user_switch = (
            ["setpriv", "--reuid", user, "--regid", group, "--clear-groups"] if os.getuid() == 0 else []
        )
        self.image, self.user_switch, port = image, user_switch, find_free_port()
        env = image.env | variables | {"DICEHALL_HOST": "127.0.0.1", "DICEHALL_PORT": str(port)}
        super().__init__(
            [*user_switch, *image.get_arguments("ENTRYPOINT"), *image.get_arguments("CMD")],
            port,
            directory,
            env,
        )

    def run_command(self, *command):
        return subprocess.run(
            [*self.user_switch, *command], env=self.env, cwd="/", capture_output=True, check=False
        )

    def is_healthy(self):
        return self.run_command(*self.image.get_arguments("HEALTHCHECK")).returncode == 0

    def create_client(self):
        return httpx2.Client(base_url=f"http://127.0.0.1:{self.port}", timeout=30)


def test_the_image_serves_without_root_and_keeps_rooms_in_its_volume(image, tmp_path):
    container = Container(image, tmp_path)
    assert not container.is_healthy()
    with container, container.create_client() as http:
        assert container.is_healthy()
        assert Path(f"/proc/{container.process.pid}").stat().st_uid != 0
        assert http.get("/docs").status_code == 200
        gm = MemberClient.create_room(http)
        roll = gm.roll()
        assert container.run_command("dicehall", "dump", "-").stderr == b"Backed up 1 room.\n"
    assert container.process.returncode == 0
    assert Path(image.relocate_paths(image.instructions["VOLUME"]), "dicehall.sqlite3").exists()
    with container, container.create_client() as http:
        assert gm.with_http_client(http).get_log()[-1] == roll


def test_image_ships_the_licence_and_the_notice(image):
    [licenses] = image.root.glob("opt/dicehall/lib/*/site-packages/dicehall-*.dist-info/licenses")
    assert {file.name for file in licenses.iterdir()} == {"LICENSE", "NOTICE"}


def test_the_compose_file_runs_the_image_on_a_redis_that_persists(image, tmp_path, pytestconfig):
    services = yaml.safe_load((pytestconfig.rootpath / "compose.yaml").read_text())["services"]
    assert services["dicehall"]["ports"][0].endswith(f":{image.instructions['EXPOSE']}")
    assert "ports" not in services["redis"]
    with Redis(tmp_path, *services["redis"]["command"][1:]) as redis:
        variables = {
            name: value.replace("redis://redis:6379", redis.url)
            for name, value in services["dicehall"]["environment"].items()
        }
        with Container(image, tmp_path, **variables) as container, container.create_client() as http:
            assert MemberClient.create_room(http).roll()["seq"] == 2
    assert "persists rooms in its append-only file" in container.log.read_text()
