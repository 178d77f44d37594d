from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise

import pytest
from sqlalchemy import text

from dfo_quantum.folder import FolderChannel
from dfo_runner.wiring import open_engine
from dfo_trade_engine.consuming import Record
from dfo_trade_engine.consuming.held_messages import discard
from dfo_trade_engine.consuming.records import Partition
from dfo_trade_engine.delivery.errors import LeaseHeldError, LeaseLostError
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.events.codec import encode
from dfo_trade_engine.testing.instruments import an_instrument
from dfo_trade_engine.treasury.gateway.intake import read_instrument
from dfo_trade_engine.treasury.gateway.ports import ChannelError
from tests.system.gateway.rig import Rig, chains

MOMENTS = [(call, when) for call in ("write", "rename") for when in ("before", "after")]


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path).go_live()


def interrupted(rig, call, when, happening):
    """Return Quantum's folder, with something happening around the first such call."""
    channel = FolderChannel(rig.quantum.folder)
    real = getattr(channel, call)

    def once(*arguments):
        setattr(channel, call, real)
        if when == "before":
            happening()
        real(*arguments)
        if when == "after":
            happening()

    setattr(channel, call, once)
    return channel


def fail():
    raise ChannelError("Cut off.")


def assert_imported_once(rig, instruments):
    rig.quantum.import_files()
    assert rig.quantum.imported == [each.idempotency_key for each in instruments]
    assert (rig.quantum.rejections, rig.quantum.double_imports) == ([], 0)


def test_files_are_as_full_as_the_cap_allows_and_in_order(rig):
    rig.edit_layout("1_000_000", "500")
    rig.deliver(*chains(20))
    files = [path.read_bytes() for path in sorted((rig.quantum.folder / "taken").iterdir())]
    assert len(files) > 5 and max(map(len, files)) <= 500
    assert all(len(one + other.splitlines(True)[0]) > 500 for one, other in pairwise(files))
    assert_imported_once(rig, chains(20))


@pytest.mark.parametrize(("call", "when"), MOMENTS)
def test_an_upload_that_is_cut_off_goes_once_under_the_same_name_and_content(rig, call, when):
    rig.send(*chains(1))
    with pytest.raises(ChannelError):
        rig.run(interrupted(rig, call, when, fail))
    [name] = {each.file for each in rig.deliveries("fxDeal:0")}
    rig.quantum.import_files()
    rig.edit_layout("DFO_{number", "OTHER_{number")
    rig.deliver(an_instrument("dealSet:later"))
    assert rig.quantum.files[0] == name
    assert (rig.quantum.folder / "taken" / name).read_bytes().count(b"\r\n") == 3
    assert_imported_once(rig, [*chains(1), an_instrument("dealSet:later")])
    assert {path.name for path in rig.quantum.folder.iterdir()} == {
        "errors",
        "taken",
        "dfo-receipts",
        ".sent-2.dfo-part",
    }


@pytest.mark.parametrize(("call", "when"), MOMENTS)
def test_a_paused_uploader_that_resumes_after_its_successor_delivers_nothing_again(rig, call, when):
    def successor_finishes():
        rig.quantum.import_files()
        with open_engine(rig.settings) as engine, engine.begin() as connection:
            connection.execute(text("UPDATE dfo_leases SET expires_at = NULL"))
        rig.deliver()

    rig.send(*chains(1))
    with pytest.raises(LeaseLostError):
        rig.run(interrupted(rig, call, when, successor_finishes))
    rig.deliver()
    assert_imported_once(rig, chains(1))


def test_only_one_gateway_uploads(rig):
    with rig.open() as first, rig.open() as second:
        first.result().turn()
        with pytest.raises(LeaseHeldError):
            second.result().turn()


def test_a_half_delivered_file_is_not_looked_for_in_another_folder(rig):
    rig.send(*chains(1))
    with suppress(ChannelError):
        rig.run(interrupted(rig, "rename", "before", fail))
    with pytest.raises(SettingsError, match="half delivered"):
        rig.run(FolderChannel(rig.folder / "elsewhere"))
    rig.deliver()
    assert_imported_once(rig, chains(1))


def test_a_file_cut_before_a_failure_was_seen_is_withdrawn(rig):
    first, *rest = chains(1)
    rig.send(first)
    rig.run()
    rig.send(*rest)
    with suppress(ChannelError):
        rig.run(interrupted(rig, "write", "before", fail))
    rig.quantum.refuse.add("DEALSET:0")
    rig.quantum.import_files()
    rig.deliver()
    assert len(rig.quantum.files) == 1
    assert [each.state for each in rig.deliveries("dealSet:0", "fxDeal:0")] == ["failed", "held", "held"]


def test_a_retry_never_puts_an_old_update_over_a_newer_one(tmp_path, postgres_url):
    rig = Rig(tmp_path, DFO_DATABASE_URL=postgres_url).go_live()
    old, new = (
        an_instrument("dealSet:A", "update", idempotency_key=age, fields={"age": age}) for age in ("old", "new")
    )
    rig.deliver(an_instrument("dealSet:A"))
    rig.quantum.refuse.add("DEALSET:B")
    rig.send(old, an_instrument("dealSet:B"))
    rig.run()
    rig.deliver(new)
    rig.run()
    rig.quantum.refuse.clear()
    rig.retry()
    rig.deliver()
    assert rig.quantum.imported == ["dealSet:A:create", "new", "dealSet:B:create"]
    assert [(each.state, each.file_state) for each in rig.deliveries("dealSet:A")] == [
        ("filed", "uploaded"),
        ("superseded", "retried"),
        ("filed", "uploaded"),
    ]


def test_retrying_the_later_of_two_failed_files_first_keeps_the_order(rig):
    rig.edit_layout("1_000_000", "100")
    rig.quantum.refuse.add("DEALSET:0")
    rig.deliver(*chains(1))
    rig.run()
    rig.quantum.refuse.clear()
    for name in reversed(rig.quantum.files.copy()):
        assert rig.quantum.imported == []
        rig.retry(name)
        rig.deliver()
    assert rig.quantum.imported == [each.idempotency_key for each in chains(1)]
    assert len(rig.quantum.rejections) == 3


def test_a_file_entered_by_hand_releases_its_dependants_and_is_not_sent_again(rig):
    rig.quantum.refuse.add("DEALSET:0")
    rig.deliver(chains(1)[0])
    rig.deliver(*chains(1))
    rig.retry(entered_by_hand=True)
    rig.run()
    assert [each.file_state for each in rig.deliveries("dealSet:0", "fxDeal:0")] == ["settled", "uploaded", "uploaded"]


def test_discarding_a_dead_letter_lets_through_what_waited(rig):
    bad = an_instrument("dealSet:A", "update", idempotency_key="bad", fields={"rate": "1\n"})
    rig.deliver(an_instrument("dealSet:A"), bad, an_instrument("dealSet:A", "update"))
    assert rig.quantum.imported == ["dealSet:A:create"]
    with rig.state() as state:
        discard(state, [each.sequence for each in state.held.page(0, 9)], datetime.now(UTC))
    rig.deliver()
    assert [each.state for each in rig.deliveries("dealSet:A")] == ["filed", "discarded", "filed"]


def test_a_stray_message_and_a_reused_key_are_dead_letters(rig):
    good = [an_instrument("dealSet:A"), an_instrument("dealSet:C")]
    rig.deliver(b"not json", good[0], an_instrument("dealSet:B", idempotency_key="dealSet:A:create"), good[1])
    assert_imported_once(rig, good)
    with rig.state() as state:
        assert state.held.count("dead") == 2


def test_the_cut_over_moves_only_later_and_only_when_asked(rig):
    rig.run()
    for moment, asked in (("2025-02-01", False), ("2024-01-01", True)):
        with pytest.raises(SettingsError, match="went live with the cut-over 2025-01-01T00:00:00Z"):
            rig.go_live(DFO_QUANTUM_CUT_OVER=moment).run(may_move_cut_over=asked)
    rig.send(an_instrument("dealSet:A"))
    rig.go_live(DFO_QUANTUM_CUT_OVER="2025-02-01").run(may_move_cut_over=True)
    assert [each.state for each in rig.deliveries("dealSet:A")] == ["history"]


def test_a_topic_with_several_partitions_is_refused():
    with pytest.raises(SettingsError, match="more than one partition"):
        read_instrument(Record(Partition("topic", "", 1), 0, None, encode(an_instrument())))
