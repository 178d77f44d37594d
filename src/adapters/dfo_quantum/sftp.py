"""A `Channel` to Quantum's SFTP server."""

import posixpath
import socket
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO

import paramiko
from paramiko.hostkeys import InvalidHostKey
from paramiko.pkey import UnknownKeyType

from dfo_quantum.settings import QuantumSettings
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.treasury.gateway.ports import ChannelError


class _RefuseStrangers(paramiko.MissingHostKeyPolicy):
    def missing_host_key(self, client: paramiko.SSHClient, hostname: str, key: paramiko.PKey) -> None:
        raise SettingsError(f"DFO_QUANTUM_KNOWN_HOSTS has no key for {hostname}, which offers {key.fingerprint}.")


class SftpChannel:
    """For one thread at a time. It connects on first use, and again after an error or `close`."""

    def __init__(self, settings: QuantumSettings) -> None:
        self._settings = settings
        self.place = f"sftp://{settings.username}@{settings.host}:{settings.port}/{settings.folder}"
        self._socket: socket.socket | None = None
        self._client = paramiko.SSHClient()
        self._client.set_missing_host_key_policy(_RefuseStrangers())
        self._sftp: paramiko.SFTPClient | None = None
        self._key = _private_key(settings)
        try:
            self._client.get_host_keys().load(str(settings.known_hosts))
        except OSError, ValueError, InvalidHostKey:
            raise SettingsError("DFO_QUANTUM_KNOWN_HOSTS must name a readable file in OpenSSH's format.") from None

    def write(self, name: str, content: bytes) -> None:
        with self._calling(f"write {name}") as sftp:
            if (subfolder := posixpath.dirname(name)) and subfolder not in sftp.listdir(self._settings.folder):
                sftp.mkdir(self._path(subfolder))
            sftp.putfo(BytesIO(content), self._path(name), confirm=True)

    def read(self, name: str) -> bytes | None:
        with self._calling(f"read {name}") as sftp, suppress(FileNotFoundError), sftp.open(self._path(name)) as file:
            return file.read()
        return None

    def rename(self, old: str, new: str) -> None:
        with self._calling(f"rename a file to {new}") as sftp:
            try:
                (sftp.posix_rename if self._settings.posix_rename else sftp.rename)(self._path(old), self._path(new))
            except OSError:
                # Servers differ in what they answer for a missing file, but not in what they list.
                if old in sftp.listdir(self._settings.folder):
                    raise

    def remove(self, name: str) -> None:
        with self._calling(f"remove {name}") as sftp, suppress(FileNotFoundError):
            sftp.remove(self._path(name))

    def names(self) -> Collection[str]:
        with self._calling("list the folder") as sftp:
            return sftp.listdir(self._settings.folder)

    def errors(self) -> Collection[str]:
        with self._calling(f"list {self._settings.errors_folder}") as sftp:
            return sftp.listdir(self._path(self._settings.errors_folder))

    def close(self) -> None:
        self._client.close()
        if self._socket is not None:
            self._socket.close()
        self._socket = self._sftp = None

    def _path(self, name: str) -> str:
        return posixpath.join(self._settings.folder, name)

    @contextmanager
    def _calling(self, what: str) -> Iterator[paramiko.SFTPClient]:
        """paramiko has waits that no time-out of its own covers, so at the deadline its socket is shut."""
        settings, late = self._settings, threading.Event()

        def hang_up() -> None:
            late.set()
            if connection := self._socket:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

        deadline = threading.Timer(settings.deadline_seconds, hang_up)
        deadline.daemon = True
        deadline.start()
        try:
            self._sftp = self._sftp or self._connect()
            yield self._sftp
        except (OSError, EOFError, UnicodeError, paramiko.SSHException, paramiko.SFTPError) as error:
            self.close()
            cause = f"no answer in {settings.deadline_seconds:g} s" if late.is_set() else str(error) or "it hung up"
            raise ChannelError(f"Cannot {what} at {self.place}: {cause.rstrip('.: ')}.") from error
        except SettingsError:
            self.close()
            raise
        finally:
            deadline.cancel()

    def _connect(self) -> paramiko.SFTPClient:
        settings = self._settings
        self._socket = socket.create_connection((settings.host, settings.port), settings.deadline_seconds)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            self._client.connect(
                settings.host,
                settings.port,
                settings.username,
                password=None if self._key else settings.password,
                pkey=self._key,
                sock=self._socket,
                allow_agent=False,
                look_for_keys=False,
            )
        except paramiko.BadHostKeyException as error:
            raise SettingsError(
                f"{settings.host} offers the key {error.key.fingerprint}, which is not the one in "
                "DFO_QUANTUM_KNOWN_HOSTS. Nothing was sent."
            ) from None
        return self._client.open_sftp()


def _private_key(settings: QuantumSettings) -> paramiko.PKey | None:
    if settings.key_file is None:
        return None
    try:
        # It is declared to take text, but hands the passphrase to a library that takes only bytes.
        return paramiko.PKey.from_path(settings.key_file, settings.password.encode() or None)  # type: ignore[arg-type]
    except OSError, ValueError, TypeError, paramiko.SSHException, UnknownKeyType:
        raise SettingsError(
            "DFO_QUANTUM_KEY_FILE must name a readable private key, with any passphrase in DFO_QUANTUM_PASSWORD."
        ) from None
