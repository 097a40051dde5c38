"""Many small states in S3 beside one large one, with 50 ms added to each request."""

import time
from functools import partial
from urllib.parse import urlencode
from urllib.request import urlopen

import boto3

from benchmarks.estate import grow
from benchmarks.measure import Ratio, medians
from support.front_door import Ansible
from support.moto import serve_moto
from support.web import Reply, serve_web

DELAY = 0.05


def measure(folder, options):
    with serve_moto(folder) as moto:
        s3 = boto3.client("s3", "us-east-1", endpoint_url=moto)
        s3.create_bucket(Bucket="states", ACL="public-read")
        states = {"one": grow(1000)} | {f"env:/w{number}/many": grow(20, 20 * number) for number in range(50)}
        for key, text in states.items():
            s3.put_object(Bucket="states", Key=key, Body=text, ACL="public-read")
        answers = {}

        def answer(request):
            """moto is asked once, so that its own work does not compete for the processor."""
            url = f"{moto}{request.path}?{urlencode(request.query)}"
            if url not in answers:
                try:
                    answers[url] = Reply(200, urlopen(url).read())
                except OSError as error:
                    answers[url] = Reply(error.code, error.read())
            time.sleep(DELAY)
            return answers[url]

        with serve_web(answer) as slow:
            ansible = Ansible("default", folder)
            backend = {"bucket": "states", "region": "us-east-1", "use_path_style": True, "endpoints": {"s3": slow}}
            configs = [
                ansible.configure(
                    f"{key}.yml", backend_type="s3", backend_config=backend | {"key": key}, workspace=name
                )
                for key, name in {"many": "w*", "one": "default"}.items()
            ]
            assert [len(ansible.inventory(config).hosts) for config in configs] == [1000, 1000]
            many, one = medians(*(partial(ansible.inventory, config) for config in configs))
    yield Ratio("50 S3 workspaces of 20 machines / one of 1,000", many, one, 2)
