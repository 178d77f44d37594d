"""A `Channel` to S3, for shadows only: its rename is a copy and a deletion, so a file may appear twice."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.session import get_session

from dfo_trade_engine.treasury.gateway.ports import ChannelError


class S3Channel:
    """Its credentials, region and endpoint come from AWS's own variables and files."""

    def __init__(self, bucket: str, prefix: str = "", deadline_seconds: float = 60) -> None:
        self._bucket = bucket
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")
        self.place = f"s3://{bucket}/{self._prefix}"
        config = Config(
            connect_timeout=deadline_seconds, read_timeout=deadline_seconds, retries={"total_max_attempts": 1}
        )
        with self._calling():
            self._client = get_session().create_client("s3", config=config)

    def write(self, name: str, content: bytes) -> None:
        with self._calling():
            self._client.put_object(Bucket=self._bucket, Key=self._prefix + name, Body=content)

    def read(self, name: str) -> bytes | None:
        with self._calling(), suppress(self._client.exceptions.NoSuchKey):
            return bytes(self._client.get_object(Bucket=self._bucket, Key=self._prefix + name)["Body"].read())
        return None

    def rename(self, old: str, new: str) -> None:
        source = {"Bucket": self._bucket, "Key": self._prefix + old}
        with self._calling():
            try:
                self._client.copy_object(Bucket=self._bucket, Key=self._prefix + new, CopySource=source)
            except self._client.exceptions.NoSuchKey:
                return
        self.remove(old)

    def remove(self, name: str) -> None:
        with self._calling():
            self._client.delete_object(Bucket=self._bucket, Key=self._prefix + name)

    def names(self) -> Collection[str]:
        return self._list(self._prefix)

    def errors(self) -> Collection[str]:
        return self._list(f"{self._prefix}errors/")

    def close(self) -> None:
        self._client.close()

    def _list(self, prefix: str) -> list[str]:
        with self._calling():
            pages = self._client.get_paginator("list_objects_v2").paginate(
                Bucket=self._bucket, Prefix=prefix, Delimiter="/"
            )
            return [each["Key"].removeprefix(prefix) for page in pages for each in page.get("Contents", ())]

    @contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError) as error:
            raise ChannelError(f"{self.place} cannot be used: {' '.join(str(error).split())}") from error
