from contextlib import closing

import pytest

from dfo_sandbox.ice import IceServer
from tests.proof.campaign.desk import RecordedDesk
from tests.system.recovery.site import Site


@pytest.fixture
def site(tmp_path, postgres_server_url, kafka_servers, topic_prefix):
    """A feed in use: 150 legs published, and some of them amended since."""
    desk = RecordedDesk(seed=1, legs=150)
    with (
        IceServer(desk.book) as ice,
        closing(Site(desk, ice, tmp_path, postgres_server_url, kafka_servers, topic_prefix)) as site,
    ):
        site.set_up()
        site.trade()
        yield site
