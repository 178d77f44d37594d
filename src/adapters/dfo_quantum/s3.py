"""A `Channel` to S3, for shadows only: its rename is a copy and a deletion, so a file may appear twice."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from botocore import awsrequest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.session import get_session

from dfo_common.deadline import DeadlineError, cut_when_late, within
from dfo_trade_engine.treasury.gateway.ports import ChannelError


class _CutWhenLate(awsrequest.AWSConnection):  # type: ignore[misc]
    """Otherwise a write that was given up could still be sent after the next attempt has tidied up."""

    def request(self, *args: Any, **kwargs: Any) -> Any:
        if self.sock is None:
            self.connect()
        cut_when_late(self.sock)
        return super().request(*args, **kwargs)


class S3Channel:
    """Its credentials, region and endpoint come from AWS's own variables and files."""

    def __init__(self, bucket: str, prefix: str = "", deadline_seconds: float = 60) -> None:
        self._bucket = bucket
        self._deadline_seconds = deadline_seconds
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")
        self.place = f"s3://{bucket}/{self._prefix}"
        config = Config(
            connect_timeout=deadline_seconds, read_timeout=deadline_seconds, retries={"total_max_attempts": 1}
        )
        with self._translating():
            self._client = get_session().create_client("s3", config=config)
        # botocore has no public way to reach its sockets.
        pools = self._client._endpoint.http_session._pool_classes_by_scheme
        for scheme, pool in pools.items():
            connection = type("Connection", (_CutWhenLate, pool.ConnectionCls), {})
            pools[scheme] = type("Pool", (pool,), {"ConnectionCls": connection})

    def write(self, name: str, content: bytes) -> None:
        self._call(lambda: self._client.put_object(**self._object(name), Body=content))

    def read(self, name: str) -> bytes | None:
        def download() -> bytes | None:
            with suppress(self._client.exceptions.NoSuchKey):
                return bytes(self._client.get_object(**self._object(name))["Body"].read())
            return None

        return self._call(download)

    def rename(self, old: str, new: str) -> None:
        def move() -> None:
            with suppress(self._client.exceptions.NoSuchKey):
                self._client.copy_object(**self._object(new), CopySource=self._object(old))
                self._client.delete_object(**self._object(old))

        self._call(move)

    def remove(self, name: str) -> None:
        self._call(lambda: self._client.delete_object(**self._object(name)))

    def names(self) -> Collection[str]:
        return self._call(lambda: self._list(self._prefix))

    def errors(self) -> Collection[str]:
        return self._call(lambda: self._list(f"{self._prefix}errors/"))

    def close(self) -> None:
        self._client.close()

    def _object(self, name: str) -> dict[str, str]:
        return {"Bucket": self._bucket, "Key": self._prefix + name}

    def _list(self, prefix: str) -> list[str]:
        pages = self._client.get_paginator("list_objects_v2").paginate(
            Bucket=self._bucket, Prefix=prefix, Delimiter="/"
        )
        return [each["Key"].removeprefix(prefix) for page in pages for each in page.get("Contents", ())]

    def _call[T](self, work: Callable[[], T]) -> T:
        with self._translating():
            return within(self._deadline_seconds, work, name="dfo-s3")

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError, DeadlineError) as error:
            raise ChannelError(f"{self.place} cannot be used: {' '.join(str(error).split())}") from error
