"""The live gateway's database is lost, or goes back to a backup."""

import shutil
import threading

import pytest

from dfo_quantum.folder import FolderChannel
from dfo_runner.treasury import restore_gateway
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.testing.instruments import an_instrument
from dfo_trade_engine.treasury.gateway.ports import ChannelError
from tests.system.gateway.rig import LIVE, Rig, back_up, chains
from tests.system.gateway.test_uploading import MOMENTS, assert_imported_once, fail, interrupted


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path).go_live()


def recover(rig):
    return restore_gateway(rig.settings, threading.Event(), channel=FolderChannel(rig.quantum.folder))


def test_an_empty_database_is_refused_until_it_is_recovered(tmp_path, sshd):
    rig = Rig(tmp_path, **sshd.variables(tmp_path / "quantum"), **LIVE)
    rig.edit_layout("1_000_000", "300")
    lose = back_up(rig.variables, tmp_path)
    rig.send(*chains(2))
    sent = rig.dfo.run("treasury", "gateway", "--once", "--json").json["uploaded"]
    lose()
    rig.send(*chains(3))
    assert "`dfo treasury gateway restore`" in rig.dfo.run("treasury", "gateway", "--once", status=2).complaint
    assert rig.dfo.run("treasury", "gateway", "restore", "--json").json == {"files": sent}
    assert_imported_once(rig, chains(2))
    rig.dfo.run("treasury", "gateway", "--once")
    assert_imported_once(rig, chains(3))


@pytest.mark.parametrize(("call", "when"), MOMENTS)
def test_a_backup_from_the_middle_of_an_upload_loses_and_doubles_nothing(rig, call, when):
    rig.send(*chains(1))
    with pytest.raises(ChannelError):
        rig.run(interrupted(rig, call, when, fail))
    go_back = back_up(rig.variables, rig.folder)
    rig.deliver()
    rig.send(*chains(2))
    with pytest.raises(ChannelError):
        rig.run(interrupted(rig, "rename", when, fail))
    rig.quantum.import_files()
    go_back()
    with pytest.raises(SettingsError, match="older backup"):
        rig.run()
    recover(rig)
    rig.deliver(*chains(3))
    assert_imported_once(rig, chains(3))


def test_recovery_keeps_apart_what_was_retried_and_what_is_still_refused(rig):
    lose = back_up(rig.variables, rig.folder)
    for name in "AB":
        rig.quantum.refuse = {f"DEALSET:{name}"}
        rig.deliver(an_instrument(f"dealSet:{name}"))
        rig.deliver(an_instrument(f"fxDeal:{name}", "create", f"dealSet:{name}"))
    rig.quantum.refuse.clear()
    rig.retry(rig.quantum.files[0])
    rig.deliver()
    lose()
    recover(rig)
    rig.deliver()
    assert [each.state for each in rig.deliveries("dealSet:B", "fxDeal:B")] == ["failed", "held"]
    rig.retry()
    rig.deliver()
    assert rig.quantum.imported == [f"{type_}:{name}:create" for name in "AB" for type_ in ("dealSet", "fxDeal")]
    assert (len(rig.quantum.rejections), rig.quantum.double_imports) == (2, 0)


def test_recovery_does_not_guess_at_a_missing_receipt(rig):
    lose = back_up(rig.variables, rig.folder)
    rig.deliver(*chains(1))
    lose()
    shutil.rmtree(rig.quantum.folder / "dfo-receipts")
    with pytest.raises(SettingsError, match=r"1\.json is not in Quantum's folder"):
        recover(rig)
    with pytest.raises(SettingsError, match="older backup"):
        rig.run()
