"""A seeded simulation of deployments, with no Terraform and no Ansible. It drives the real model and the real ledger.

cloud      What exists, and what Terraform would plan for it.
promises   The six promises, judged from what has really happened and never from the record.
world      The model's `World`. It follows `_deploy/world.py`, `actions.py` and `stack.py`.
runner     One run of a playbook. It follows `steps.py`, `scheduling.py`, `turns.py` and `deployment_watch.py`.
playbooks  Generated playbooks.
history    Runs, faults and other people's changes, one after another.

There is one stack, and no machine depends on another. The lease is only the name of its holder.
"""
