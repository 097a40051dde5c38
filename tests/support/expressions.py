"""Many Jinja expressions, tried in one playbook run."""

import json


def evaluate(ansible, expressions, host="localhost", **options):
    """Return a map from each expression to its value, or to a `ValueError` with the message if it failed."""
    tasks = [
        # The prefix keeps ansible-core 2.16 from reading the JSON as a Python literal.
        {"debug": {"msg": "={{ (" + expression + ") | to_json }}"}, "ignore_errors": True}
        for expression in expressions
    ]
    play = {"hosts": host, "connection": "local", "gather_facts": False, "tasks": tasks}
    results = ansible.playbook([play], **options).results
    return {
        expression: json.loads(message[1:]) if line["status"] == "ok" else ValueError(message)
        for expression, line in zip(expressions, results, strict=True)
        for message in [line["result"]["msg"]]
    }
