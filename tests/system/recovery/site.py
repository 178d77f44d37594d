"""A feed on real Kafka and Postgres, and an operator who types what docs/runbooks says."""

import shlex
from contextlib import ExitStack
from urllib.parse import urlsplit

from dfo_runner.feed import migrate, open_feed
from dfo_runner.settings import Settings
from dfo_trade_engine.feed.polling import poll
from dfo_trade_engine.feed.sweeping import reconcile
from tests.proof.campaign.feed import feed_variables
from tests.proof.campaign.topics import Broker
from tests.proof.checker import judge
from tests.snippets import snippets
from tests.system.commands import Dfo
from tools.services import fresh_database


def runbook(words):
    """Return the commands, less `dfo`, of the one section whose heading has the words."""
    blocks = snippets("docs/runbooks/alerts.md", "sh") | snippets("docs/runbooks/recovery.md", "sh")
    [block] = [block for heading, block in blocks.items() if words in heading]
    commands = [shlex.split(line) for line in block.splitlines()]
    assert {command[0] for command in commands} == {"dfo"}
    return [command[1:] for command in commands]


class Site:
    """What leads up to a disaster runs in this process, for speed. The operator runs the real command."""

    def __init__(self, desk, ice, folder, postgres_server_url, kafka_servers, prefix):
        self.desk = desk
        self.broker = Broker(kafka_servers)
        self._server_url = postgres_server_url
        self._databases = ExitStack()
        self.dfo = Dfo(folder, feed_variables(ice, self.new_database(), kafka_servers, prefix))

    def close(self):
        self._databases.close()

    def new_database(self, template="template1"):
        return self._databases.enter_context(fresh_database(self._server_url, template))

    def back_up(self):
        return self.new_database(urlsplit(self.dfo.variables["DFO_DATABASE_URL"]).path[1:])

    def change(self, **variables):
        self.dfo = self.dfo.given(**variables)

    def set_up(self):
        migrate(Settings(self.dfo.variables))
        self.run(poll)

    def run(self, *use_cases):
        with open_feed(Settings(self.dfo.variables)) as feed:
            return [use_case(feed) for use_case in use_cases][-1]

    def trade(self):
        """Amend the same few legs each time, so that their versions climb, and do some other business."""
        for leg_id in self.desk.book.leg_ids()[:5]:
            self.desk.do("amend", leg_id)
        self.desk.do("book_package")
        self.desk.do("mistype")
        self.run(poll)

    def settle(self):
        self.run(reconcile, reconcile)

    def topic(self, name):
        return self.dfo.variables[f"DFO_TOPICS_ICE_TRADE_{name.upper()}"]

    def read(self):
        return {name: self.broker.read(self.topic(name)) for name in ("updates", "failures")}

    def refuses(self, *command, saying, status=1):
        """Require the complaint, and that not even an aborted message was written."""
        before = self._ends()
        assert saying in self.dfo.run(*command, status=status).complaint
        assert self._ends() == before

    def follow(self, words, typed=""):
        return [self.dfo.run(*command, typed=typed) for command in runbook(words)]

    def offences(self, **history):
        return judge(self.desk.recorder.history(**({"fault_free": True} | self.read() | history))).offences

    def _ends(self):
        return [self.broker.ends(self.topic(name)) for name in ("updates", "failures")]
