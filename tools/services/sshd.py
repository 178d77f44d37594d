"""OpenSSH's server on loopback, offering only SFTP, to the current user, with keys made for it alone."""

import getpass
import os
from collections.abc import Sequence
from pathlib import Path

from tools.services.server import HOST, Server, program, run

_ADVICE = "On Debian, install the package openssh-server."


class Sshd(Server):
    def __init__(self) -> None:
        super().__init__()
        self.username = getpass.getuser()
        self.key_file = self.folder / "client_key"
        self.known_hosts = self.folder / "known_hosts"

    def prepare(self) -> Sequence[str | Path]:
        sshd, keygen = program("sshd", _ADVICE, "/usr/sbin"), program("ssh-keygen", _ADVICE)
        host_key = self.folder / "host_key"
        for key in (host_key, self.key_file):
            run([keygen, "-q", "-t", "ed25519", "-N", "", "-f", key])
        self.known_hosts.write_text(f"[{HOST}]:{self.port} {host_key.with_suffix('.pub').read_text()}")
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)  # Its privilege separation needs this.
        options = {
            "ListenAddress": f"{HOST}:{self.port}",
            "HostKey": host_key,
            "AuthorizedKeysFile": self.key_file.with_suffix(".pub"),
            "AuthenticationMethods": "publickey",
            "AllowUsers": self.username,
            "StrictModes": "no",
            "PidFile": "none",
            "DisableForwarding": "yes",
            "Subsystem": "sftp internal-sftp",
            "ForceCommand": "internal-sftp",
        }
        (self.folder / "config").write_text("".join(f"{name} {value}\n" for name, value in options.items()))
        return [sshd, "-D", "-e", "-f", self.folder / "config"]

    def is_ready(self) -> bool:
        return "Server listening" in self.log

    def variables(self, folder: Path) -> dict[str, str]:
        """Return the settings with which the gateway reaches a folder through this server."""
        return {
            "DFO_QUANTUM_HOST": HOST,
            "DFO_QUANTUM_PORT": str(self.port),
            "DFO_QUANTUM_USERNAME": self.username,
            "DFO_QUANTUM_KEY_FILE": str(self.key_file),
            "DFO_QUANTUM_KNOWN_HOSTS": str(self.known_hosts),
            "DFO_QUANTUM_FOLDER": str(folder),
        }
