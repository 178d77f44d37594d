"""The rules of `Channel`."""

from collections.abc import Callable
from typing import Protocol

import pytest

from dfo_trade_engine.treasury.gateway.ports import Channel, ChannelError


class FarSide(Protocol):
    """The folder as Quantum sees it."""

    def take(self) -> dict[str, bytes]:
        """Remove and return every file."""

    def refuse(self, name: str) -> None:
        """Put a file in `errors`."""

    def vanish(self) -> None:
        """Take the folder itself away."""


class ChannelContract:
    """Subclass it as `Test...` with two fixtures: `channel`, to an empty folder, and `far_side`."""

    def test_a_file_arrives_byte_for_byte_under_its_new_name_alone(self, channel: Channel, far_side: FarSide) -> None:
        content = bytes(range(256)) * 1_000
        channel.write(".a.part", content)
        assert ".a.part" in channel.names()
        channel.rename(".a.part", "a.qxt")
        assert far_side.take() == {"a.qxt": content}

    def test_a_repeated_rename_does_not_bring_a_taken_file_back(self, channel: Channel, far_side: FarSide) -> None:
        channel.write(".a.part", b"a")
        channel.rename(".a.part", "a.qxt")
        channel.rename(".a.part", "a.qxt")
        assert far_side.take() == {"a.qxt": b"a"}
        channel.rename(".a.part", "a.qxt")
        assert far_side.take() == {}

    def test_a_file_in_a_subfolder_can_be_written_again_and_read_back(self, channel: Channel) -> None:
        assert channel.read("kept/1.json") is None
        channel.write("kept/1.json", b"first")
        channel.write("kept/1.json", b"last")
        assert (channel.read("kept/1.json"), channel.read("kept/2.json")) == (b"last", None)

    def test_removing_can_be_repeated(self, channel: Channel, far_side: FarSide) -> None:
        channel.write(".a.part", b"a")
        channel.remove(".a.part")
        channel.remove(".a.part")
        assert far_side.take() == {}

    def test_refused_files_are_listed_apart(self, channel: Channel, far_side: FarSide) -> None:
        channel.write("b.qxt", b"b")
        assert not channel.errors()
        far_side.refuse("a.qxt")
        assert list(channel.errors()) == ["a.qxt"]
        assert "a.qxt" not in channel.names()

    def test_a_missing_folder_is_never_taken_for_a_missing_file(self, channel: Channel, far_side: FarSide) -> None:
        channel.write(".a.part", b"a")
        far_side.vanish()
        calls: list[Callable[[], object]] = [
            lambda: channel.rename(".a.part", "a.qxt"),
            lambda: channel.write(".b.part", b"b"),
            channel.names,
            channel.errors,
        ]
        for call in calls:
            with pytest.raises(ChannelError):
                call()
