"""Each finding, against a sandbox or a broker that really has the fault."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from kafka import KafkaAdminClient

from dfo_ice import client
from dfo_runner.checking import run_checks
from dfo_runner.feed import migrate
from dfo_runner.settings import Settings
from dfo_runner.settings.sections import all_options
from dfo_sandbox.ice import Desk, Reply, api
from dfo_trade_engine.feed.checking.topics import check_topic
from tests.system.commands import kafka_variables

WINDOW = '{{"type": "Between", "field": "{}", "values": ["{}", "{}"]}}'


@pytest.fixture
def check(variables):
    """Returns the worst finding of each check."""

    def run(sample=2_000, edited=None, **more):
        findings = list(run_checks(Settings(variables | more), sample=sample, edited=edited))
        named = {name for finding in findings for name in finding.settings if name.startswith("DFO_")}
        assert named <= {option.variable for option in all_options()}
        order = ["ok", "cannot-tell", "warning", "failed"]
        return {finding.check: finding for finding in sorted(findings, key=lambda each: order.index(each.verdict))}

    return run


def edit_now(book):
    leg_id = book.leg_ids()[0]
    book.edit(leg_id, {"tradeDescription": "Checked"})
    return leg_id


def fails(finding, setting):
    return finding.verdict == "failed" and setting in finding.settings


@pytest.mark.parametrize("exclusive_bounds", [False, True])
def test_a_sound_tenant_passes_every_check(check, poll_once, book, ice, exclusive_bounds):
    ice.quirks.exclusive_bounds = ice.quirks.shuffled = exclusive_bounds
    poll_once()
    found = check(edited=edit_now(book))
    assert {finding.verdict for finding in found.values()} == {"ok"}
    assert len(found) == 15


def test_the_command_changes_nothing_and_goes_on_after_a_failure(dfo, tmp_path):
    result = dfo.run("check", "--json", status=1).json
    verdicts = {finding["check"]: finding["verdict"] for finding in result["findings"]}
    assert (result["passed"], verdicts["database"], verdicts["valid-legs"]) == (False, "failed", "ok")
    assert list(tmp_path.iterdir()) == []


def test_a_missing_setting_is_named_once_and_the_rest_is_still_tried(dfo, poll_once):
    poll_once()
    printed = dfo.given(DFO_ICE_TIMEZONE="").run("check", status=2).stdout
    assert printed.count("DFO_ICE_TIMEZONE must be set") == 1
    assert "ok          database" in printed


def test_a_zone_too_far_west_shows_in_any_fresh_edit(check, book):
    edit_now(book)
    assert fails(check(DFO_ICE_TIMEZONE="Asia/Shanghai")["time-zone"], "DFO_ICE_TIMEZONE")


@pytest.mark.parametrize("zone", ["Australia/Brisbane", "Australia/Darwin", "Asia/Shanghai", "UTC"])
def test_an_edit_that_is_pointed_out_gives_ices_offset(check, book, zone):
    finding = check(edited=edit_now(book), DFO_ICE_TIMEZONE=zone)["time-zone"]
    assert fails(finding, "DFO_ICE_TIMEZONE") and "UTC+09:00" in finding.message


def test_without_a_known_edit_no_zone_is_called_right(check, book):
    book.edit(book.leg_ids()[1], {"lastUpdateTime": "2099-01-01 00:00:00"})
    edit_now(book)
    assert check(DFO_ICE_TIMEZONE="Australia/Brisbane")["time-zone"].verdict == "cannot-tell"
    assert check(edited=book.leg_ids()[0])["time-zone"].verdict == "cannot-tell"


def test_times_with_an_offset_prove_or_refute_the_zone_of_searches(check, book):
    for leg in list(book.legs()):
        times = {key: leg[key] + "+09:00" for key in ("creationTime", "lastUpdateTime")}
        book.edit(leg["tradeLegId"], times)
    assert check()["time-zone"].verdict == "ok"
    assert fails(check(DFO_ICE_TIMEZONE="UTC")["window-filter"], "DFO_ICE_TIMEZONE")


def test_an_ignored_filter_is_found_and_legs_are_still_judged(check, monkeypatch):
    monkeypatch.setattr(api, "search", lambda book, query, **_: book.updated_between())
    found = check()
    assert fails(found["window-filter"], "DFO_ICE_WINDOW_QUERY")
    assert (found["search-cap"].verdict, found["valid-legs"].verdict) == ("cannot-tell", "ok")


def test_a_filter_on_the_time_of_creation_is_found(check):
    finding = check(DFO_ICE_WINDOW_QUERY=WINDOW.format("CreationTime", "{start}", "{end}"))["window-filter"]
    assert fails(finding, "DFO_ICE_WINDOW_QUERY") and "creation" in finding.message


def test_unedited_legs_cannot_show_which_time_is_filtered(check, book):
    for leg in list(book.legs()):
        book.edit(leg["tradeLegId"], {"lastUpdateTime": leg["creationTime"]})
    assert check()["window-filter"].verdict == "cannot-tell"


def test_a_query_that_ice_refuses_names_its_setting(check):
    found = check(DFO_ICE_WINDOW_QUERY=WINDOW.format("Modified", "{start}", "{end}"))
    assert fails(found["search"], "DFO_ICE_WINDOW_QUERY")
    assert (found["directory"].verdict, found["trade-code"].verdict) == ("ok", "cannot-tell")


@pytest.mark.parametrize(("cap", "verdict"), [(40, "failed"), (99, "failed"), (100, "ok"), (149, "ok")])
def test_a_cap_is_measured_and_fails_only_if_the_feed_would_miss_it(check, ice, cap, verdict):
    ice.quirks.search_cap, ice.quirks.shuffled = cap, cap == 99
    finding = check()["search-cap"]
    assert finding.verdict == verdict and f"to {cap} ids" in finding.message
    assert finding.settings == (("DFO_POLL_TRUSTED_BELOW",) if verdict == "failed" else ())


def test_a_tenant_too_big_for_one_reply_costs_a_bounded_number_of_calls(check, ice, monkeypatch):
    monkeypatch.setattr(client, "MAX_SEARCH_BYTES", 600)
    found = check(sample=30)
    assert "30 of 30" in found["valid-legs"].message and found["search-cap"].verdict == "ok"
    assert len(ice.requests("SearchTrades")) <= 50 and len(ice.requests("GetTrades")) == 1


def test_a_trade_code_in_a_custom_field_is_located(check, book):
    for leg in list(book.legs()):
        book.load([leg | {"tradeCode": None, "customFields": [{"code": "EburyRef", "value": leg["tradeCode"]}]}])
    found = check()
    assert fails(found["trade-code"], "DFO_MAPPING_TRADE_CODE_FIELD")
    assert "in customFields.EburyRef on 150" in found["trade-code"].message
    assert (found["leg-ids"].verdict, found["valid-legs"].verdict) == ("cannot-tell", "failed")
    assert check(DFO_MAPPING_TRADE_CODE_FIELD="customFields.EburyRef")["valid-legs"].verdict == "ok"


def test_a_leg_code_in_another_field_is_located(check):
    assert fails(check(DFO_MAPPING_LEG_CODE_FIELD="legRef")["leg-code"], "DFO_MAPPING_LEG_CODE_FIELD")


def test_one_copy_is_a_warning_and_ids_that_collide_by_design_fail(check, book):
    Desk(book, seed=1).copy()
    assert check()["leg-ids"].verdict == "warning"
    legs = list(book.legs())
    for leg in legs:
        book.delete(leg["tradeLegId"])
    book.load(leg | {"tradeLegId": number * 1000, "tradeLegCode": None} for number, leg in enumerate(legs, 1))
    finding = check()["leg-ids"]
    assert fails(finding, "DFO_MAPPING_LEG_ID_SOURCE") and "last three digits" in finding.message


def test_two_clients_with_one_id_are_named(check, book):
    first, second, *_ = [party for party in book.counterparties() if party.type == "Client"]
    book.set_counterparty_id(second.name, first.external_id)
    finding = check()["client-ids"]
    assert finding.verdict == "warning" and first.name in finding.message and second.name in finding.message


def test_a_low_share_of_valid_legs_names_the_likely_setting(check):
    assert fails(check(DFO_MAPPING_PORTFOLIO_PATTERN="X+")["valid-legs"], "DFO_MAPPING_PORTFOLIO_PATTERN")
    assert fails(check(DFO_MAPPING_CLIENT_ID_PATTERN="X+")["directory"], "DFO_MAPPING_CLIENT_ID_PATTERN")


def test_no_directory_leaves_validity_open_and_the_rest_answered(check):
    found = check(DFO_ICE_COUNTERPARTIES_PATH="/nowhere")
    assert fails(found["directory"], "DFO_COUNTERPARTIES_FILE")
    assert (found["valid-legs"].verdict, found["trade-code"].verdict) == ("cannot-tell", "ok")


def test_a_refused_batch_names_its_size(check, ice):
    ice.script("GetTrades", Reply.failure())
    assert check()["fetch"].settings == ("DFO_ICE_BATCH_SIZE",)


def test_a_wrong_password_is_tried_only_once_and_never_shown(check, ice):
    found = check(DFO_ICE_PASSWORD="not-the-s3cret")
    assert fails(found["search"], "DFO_ICE_PASSWORD") and "s3cret" not in str(found)
    assert len(ice.requests("Authenticate")) == 1


def test_an_empty_tenant_proves_nothing(check):
    found = check(DFO_ICE_BOOKS="NO-SUCH-BOOK")
    assert "DFO_ICE_BOOKS" in found["search"].settings and found["window-filter"].verdict == "cannot-tell"


def test_a_database_in_use_elsewhere_is_found(check, poll_once, ice, tmp_path):
    poll_once(clock=lambda: datetime.now(UTC) - timedelta(hours=1))
    assert fails(check(DFO_OUTPUT_DIR=str(tmp_path / "other"))["binding"], "DFO_DATABASE_URL")
    assert fails(check(DFO_ICE_URL=ice.url.replace("127.0.0.1", "localhost"))["binding"], "DFO_ICE_URL")
    assert fails(check(DFO_OUTPUT_DIR=str(tmp_path / "state.sqlite"))["destination"], "DFO_OUTPUT_DIR")


def test_topics_are_judged_on_a_real_broker(variables, kafka_servers, topic_prefix):
    settings = Settings(variables | kafka_variables(kafka_servers, topic_prefix))

    def topics():
        found = run_checks(settings, sample=1)
        return [(each.verdict, *each.settings) for each in found if each.check == "topic"]

    assert topics() == [("failed",), ("failed",)]
    with closing(KafkaAdminClient(bootstrap_servers=kafka_servers)) as admin:
        shape = {"num_partitions": 1, "replication_factor": 1, "configs": {"retention.ms": "86400000"}}
        admin.create_topics({f"{topic_prefix}updates": shape})
    migrate(settings)
    alone = ("warning", "DFO_KAFKA_REPLICATION_FACTOR")
    uncompacted = [("failed", "cleanup.policy", "retention.ms"), ("warning", "DFO_KAFKA_PARTITIONS"), alone]
    assert topics() == [*uncompacted, ("ok",), alone]


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({}, "ok"),
        ({"cleanup.policy": "compact,delete"}, "failed"),
        ({"cleanup.policy": "delete", "retention.ms": "-1"}, "failed"),
        ({"max.message.bytes": "100000"}, "failed"),
        ({"min.insync.replicas": "1"}, "warning"),
        ({"unclean.leader.election.enable": "true"}, "warning"),
        (None, "cannot-tell"),
    ],
)
def test_a_topic_must_keep_every_last_event(changes, verdict):
    sound = {"cleanup.policy": "compact", "retention.ms": "1000", "retention.bytes": "-1"}
    sound |= {"max.message.bytes": "1048588", "min.insync.replicas": "2"}
    config = {} if changes is None else sound | changes
    assert check_topic("t", partitions=3, wanted_partitions=3, replicas=3, config=config)[-1].verdict == verdict
