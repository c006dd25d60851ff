"""SeaweedFS's S3 server on loopback, with keys of its own and no telemetry."""

import json
import secrets
import subprocess
from contextlib import suppress

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from support.programs import program
from support.server import eventually, free_port

BUCKET = "shapewise"


class S3Server:
    def __init__(self, folder):
        self._folder, port = folder, free_port()
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_ACCESS_KEY_ID": "shapewise-tests",
            "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        url, name, secret, region, _ = self.environment.values()
        self.client = boto3.client(
            "s3",
            endpoint_url=url,
            aws_access_key_id=name,
            aws_secret_access_key=secret,
            region_name=region,
            config=Config(retries={"total_max_attempts": 1}, proxies={}),
        )
        identity = {
            "name": name,
            "credentials": [{"accessKey": name, "secretKey": secret}],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        options = {
            "dir": folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 64,
            "master.peers": "none",
            "volume.max": 100,
            "s3.config": folder / "s3.json",
            "s3.port": port,
            "s3.port.iceberg": 0,
            **{f"{part}.port": free_port() for part in ("master", "volume", "filer")},
            **{f"{part}.port.grpc": free_port() for part in ("master", "volume", "filer", "s3")},
        }
        self._command = [program("weed"), "server", "-s3"]
        self._command += [f"-{name}={value}" for name, value in options.items()]

    def __enter__(self):
        with (self._folder / "log").open("w") as log:
            self._process = subprocess.Popen(
                self._command, cwd=self._folder, stdout=log, stderr=log
            )
        try:
            eventually(self._takes_files, 120)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        self.client.close()

    def new_url(self):
        """A store that nothing else uses."""
        return f"s3://{BUCKET}/{secrets.token_hex(4)}/store"

    def _takes_files(self):
        with suppress(BotoCoreError, ClientError):
            self.client.create_bucket(Bucket=BUCKET)
        with suppress(BotoCoreError, ClientError):
            return self.client.put_object(Bucket=BUCKET, Key="ready", Body=bytes(10_000))
        return None
