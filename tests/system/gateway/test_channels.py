"""One contract for the fake, a folder, S3 and OpenSSH."""

import os
import shutil
import socket
import subprocess
import threading
from contextlib import closing

import boto3
import pytest
from moto import mock_aws

from dfo_quantum.folder import FolderChannel
from dfo_quantum.s3 import S3Channel
from dfo_quantum.settings import QuantumSettings
from dfo_quantum.sftp import SftpChannel
from dfo_runner.settings import Settings
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.testing.channel import InMemoryChannel
from dfo_trade_engine.testing.contracts.channel import ChannelContract
from dfo_trade_engine.treasury.gateway.ports import ChannelError
from tests.system.gateway.rig import LIVE
from tests.system.trickling import trickle, trickling_server


class Memory:
    def __init__(self):
        self.channel = InMemoryChannel()
        self.refuse = self.channel.refused.append

    def take(self):
        taken, self.channel.files = self.channel.files, {}
        return taken

    def vanish(self):
        self.channel.is_down = True


class Folder:
    def __init__(self, path):
        self.path = path
        (path / "errors").mkdir(parents=True)

    def take(self):
        taken = {path.name: path.read_bytes() for path in self.path.iterdir() if path.is_file()}
        for name in taken:
            (self.path / name).unlink()
        return taken

    def refuse(self, name):
        (self.path / "errors" / name).touch()

    def vanish(self):
        shutil.rmtree(self.path)


class Bucket:
    def __init__(self):
        self.bucket = boto3.Session().resource("s3").create_bucket(Bucket="shadow")

    def take(self):
        taken = {each.key.removeprefix("qxt/"): each.get()["Body"].read() for each in self.bucket.objects.all()}
        self.bucket.objects.delete()
        return taken

    def refuse(self, name):
        self.bucket.put_object(Key=f"qxt/errors/{name}", Body=b"")

    def vanish(self):
        self.take()
        self.bucket.delete()


@pytest.fixture
def far_side(tmp_path):
    return Folder(tmp_path / "in")


@pytest.fixture
def sftp(sshd, far_side):
    def connect(**changes):
        variables = sshd.variables(far_side.path) | LIVE | {"DFO_QUANTUM_LAYOUT": "unused"}
        changed = {f"DFO_QUANTUM_{name.upper()}": str(value) for name, value in changes.items()}
        return closing(SftpChannel(Settings(variables | changed).section(QuantumSettings)))

    return connect


class TestInMemory(ChannelContract):
    @pytest.fixture
    def far_side(self):
        return Memory()

    @pytest.fixture
    def channel(self, far_side):
        return far_side.channel


class TestFolder(ChannelContract):
    @pytest.fixture
    def channel(self, far_side):
        return FolderChannel(far_side.path)


@pytest.fixture
def fake_aws_account(monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    fakes = {"ACCESS_KEY_ID": "fake", "SECRET_ACCESS_KEY": "fake", "DEFAULT_REGION": "us-east-1"}
    alone = {"EC2_METADATA_DISABLED": "true", "CONFIG_FILE": os.devnull, "SHARED_CREDENTIALS_FILE": os.devnull}
    for name, value in (fakes | alone).items():
        monkeypatch.setenv(f"AWS_{name}", value)


class TestS3(ChannelContract):
    @pytest.fixture
    def far_side(self, fake_aws_account):
        with mock_aws():
            yield Bucket()

    @pytest.fixture
    def channel(self, far_side):
        with closing(S3Channel("shadow", "/qxt/")) as channel:
            yield channel


class TestSftp(ChannelContract):
    @pytest.fixture(params=[True, False], ids=["posix rename", "plain rename"])
    def channel(self, request, sftp):
        with sftp(posix_rename=request.param) as channel:
            yield channel


@pytest.mark.parametrize(("listed", "complaint"), [(False, "has no key"), (True, "not the one in")])
def test_a_host_whose_key_is_not_the_known_one_is_sent_nothing(sshd, sftp, far_side, tmp_path, listed, complaint):
    other_key = f"[127.0.0.1]:{sshd.port} {sshd.key_file.with_suffix('.pub').read_text()}"
    (tmp_path / "hosts").write_text(other_key if listed else "")
    with sftp(known_hosts=tmp_path / "hosts") as channel, pytest.raises(SettingsError, match=complaint):
        channel.write("a", b"a")
    assert far_side.take() == {}


def test_a_silent_server_is_given_up_at_the_deadline(sftp):
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        sftp(port=silent.getsockname()[1], deadline_seconds=0.2) as channel,
        pytest.raises(ChannelError, match=r"no answer in 0\.2 s"),
    ):
        channel.names()


def test_a_trickling_sftp_server_is_cut_off_at_the_deadline(sftp):
    with trickling_server(trickle) as server, sftp(port=server.port, deadline_seconds=0.3) as channel:
        with pytest.raises(ChannelError, match=r"no answer in 0\.3 s"):
            channel.names()
        assert server.was_cut.wait(5)


def test_an_sftp_write_whose_connection_opens_after_the_deadline_is_not_made(sftp, far_side, monkeypatch):
    connect, given_up, before = socket.create_connection, threading.Event(), set(threading.enumerate())
    with sftp(deadline_seconds=2) as channel:
        with monkeypatch.context() as patch:
            patch.setattr(socket, "create_connection", lambda *given: given_up.wait(10) and connect(*given))
            with pytest.raises(ChannelError, match="no answer"):
                channel.write("late", b"a")
        [late_call] = [each for each in set(threading.enumerate()) - before if each.name == "dfo-sftp"]
        given_up.set()
        channel.write("next", b"b")
        late_call.join(10)
    assert far_side.take() == {"next": b"b"}


@pytest.mark.usefixtures("fake_aws_account")
@pytest.mark.parametrize("earlier_calls", [0, 1], ids=["new connection", "kept connection"])
@pytest.mark.parametrize(
    ("call", "opening"),
    [
        (lambda channel: channel.write("a", b"a"), b"X-Slow: "),
        (lambda channel: channel.rename("a", "b"), b"X-Slow: "),
        (lambda channel: channel.read("a"), b"Content-Length: 99999\r\n\r\n"),
        (lambda channel: channel.names(), b"Content-Length: 99999\r\n\r\n"),
    ],
    ids=["write", "rename", "read", "names"],
)
def test_a_trickling_s3_is_cut_off_at_the_deadline(monkeypatch, call, opening, earlier_calls):
    def answer(connection):
        for _ in range(earlier_calls):
            connection.recv(65_536)
            connection.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")
        connection.recv(65_536)
        connection.sendall(b"HTTP/1.1 200 OK\r\n" + opening)
        trickle(connection)

    with trickling_server(answer) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.port}")
        with closing(S3Channel("shadow", deadline_seconds=0.5)) as channel:
            for _ in range(earlier_calls):
                channel.remove("a")
            with pytest.raises(ChannelError, match=r"timed out after 0\.5 s"):
                call(channel)
            assert server.was_cut.wait(5)


def test_a_rename_that_the_server_refuses_is_an_error_and_the_channel_recovers(sftp, far_side):
    with sftp() as channel:
        channel.write(".a.part", b"a")
        with pytest.raises(ChannelError):
            channel.rename(".a.part", "missing/a.qxt")
        channel.rename(".a.part", "a.qxt")
    assert far_side.take() == {"a.qxt": b"a"}


@pytest.mark.parametrize("setting", ["key_file", "known_hosts"])
def test_a_missing_key_file_is_named(sftp, tmp_path, setting):
    with pytest.raises(SettingsError, match=setting.upper()):
        sftp(**{setting: tmp_path / "missing"})


def test_a_key_may_have_a_passphrase(sshd, sftp, tmp_path):
    key = shutil.copy(sshd.key_file, tmp_path / "key")
    subprocess.run(["ssh-keygen", "-q", "-p", "-a", "1", "-N", "open sesame", "-f", key], check=True)
    with sftp(key_file=key, password="open sesame") as channel:
        assert channel.names() == ["errors"]
    with pytest.raises(SettingsError, match="passphrase"):
        sftp(key_file=key, password="wrong")
