---
argument_specs:
  main:
    short_description: Replace the machines of the current batch
    description:
      - Put it in a play on C(tf_replacing) or C(tf_updating) that has C(serial), between the roles C(plan) and C(apply).
      - Afterwards the hosts have their new addresses and facts, and can be reached. It sets C(handoff_batch).
    author: The handoff.terraform maintainers
    version_added: 1.1.0
    options:
      handoff_wait:
        description: Wait until each new machine can be logged in to. By default the role does.
        type: bool
      handoff_timeout:
        description: How long to wait, in seconds or as in V(5m), which is the default.
        type: raw
      handoff_cloud_init:
        description: Wait for cloud-init too, where the machine has it. By default the role does.
        type: bool
