"""A `Channel` to Quantum's SFTP server."""

import posixpath
import socket
from collections.abc import Callable, Collection
from contextlib import suppress
from io import BytesIO

import paramiko
from paramiko.hostkeys import InvalidHostKey
from paramiko.pkey import UnknownKeyType

from dfo_common.deadline import DeadlineError, cut_when_late, within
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
        self._key = _private_key(settings)
        self._connection: _Connection | None = _Connection(settings, self._key)

    def write(self, name: str, content: bytes) -> None:
        def write(sftp: paramiko.SFTPClient) -> None:
            if (subfolder := posixpath.dirname(name)) and subfolder not in sftp.listdir(self._settings.folder):
                sftp.mkdir(self._path(subfolder))
            sftp.putfo(BytesIO(content), self._path(name), confirm=True)

        self._call(f"write {name}", write)

    def read(self, name: str) -> bytes | None:
        def read(sftp: paramiko.SFTPClient) -> bytes | None:
            with suppress(FileNotFoundError), sftp.open(self._path(name)) as file:
                return file.read()
            return None

        return self._call(f"read {name}", read)

    def rename(self, old: str, new: str) -> None:
        def rename(sftp: paramiko.SFTPClient) -> None:
            try:
                (sftp.posix_rename if self._settings.posix_rename else sftp.rename)(self._path(old), self._path(new))
            except OSError:
                # Servers differ in what they answer for a missing file, but not in what they list.
                if old in sftp.listdir(self._settings.folder):
                    raise

        self._call(f"rename a file to {new}", rename)

    def remove(self, name: str) -> None:
        def remove(sftp: paramiko.SFTPClient) -> None:
            with suppress(FileNotFoundError):
                sftp.remove(self._path(name))

        self._call(f"remove {name}", remove)

    def names(self) -> Collection[str]:
        return self._call("list the folder", lambda sftp: sftp.listdir(self._settings.folder))

    def errors(self) -> Collection[str]:
        folder = self._settings.errors_folder
        return self._call(f"list {folder}", lambda sftp: sftp.listdir(self._path(folder)))

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _path(self, name: str) -> str:
        return posixpath.join(self._settings.folder, name)

    def _call[T](self, what: str, work: Callable[[paramiko.SFTPClient], T]) -> T:
        seconds = self._settings.deadline_seconds
        connection = self._connection = self._connection or _Connection(self._settings, self._key)
        try:
            return within(seconds, lambda: work(connection.sftp()), name="dfo-sftp")
        except (OSError, EOFError, UnicodeError, paramiko.SSHException, paramiko.SFTPError) as error:
            self.close()
            cause = f"no answer in {seconds:g} s" if isinstance(error, DeadlineError) else str(error) or "it hung up"
            raise ChannelError(f"Cannot {what} at {self.place}: {cause.rstrip('.: ')}.") from error
        except BaseException:
            self.close()
            raise


class _Connection:
    """Never used again after an error, so that a call which was given up shares nothing with the next."""

    def __init__(self, settings: QuantumSettings, key: paramiko.PKey | None) -> None:
        self._settings = settings
        self._key = key
        self._socket: socket.socket | None = None
        self._sftp: paramiko.SFTPClient | None = None
        self._client = paramiko.SSHClient()
        self._client.set_missing_host_key_policy(_RefuseStrangers())
        try:
            self._client.get_host_keys().load(str(settings.known_hosts))
        except OSError, ValueError, InvalidHostKey:
            raise SettingsError("DFO_QUANTUM_KNOWN_HOSTS must name a readable file in OpenSSH's format.") from None

    def sftp(self) -> paramiko.SFTPClient:
        settings = self._settings
        if self._socket is None:
            self._socket = socket.create_connection((settings.host, settings.port), settings.deadline_seconds)
        cut_when_late(self._socket)
        self._sftp = self._sftp or self._log_in(self._socket)
        return self._sftp

    def close(self) -> None:
        self._client.close()
        if self._socket is not None:
            self._socket.close()

    def _log_in(self, connection: socket.socket) -> paramiko.SFTPClient:
        settings = self._settings
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            self._client.connect(
                settings.host,
                settings.port,
                settings.username,
                password=None if self._key else settings.password,
                pkey=self._key,
                sock=connection,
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
