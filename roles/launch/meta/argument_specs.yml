---
argument_specs:
  main:
    short_description: Make the new machines of the current batch while the old ones serve
    description:
      - Put it in a play on C(tf_creating:tf_replacing), between the roles C(plan) and C(apply).
      - Makes the batch's new machines, with what they need and what belongs to them, except what is held.
      - From here the host is the new machine. It sets C(handoff_batch).
    author: The handoff.terraform maintainers
    version_added: 1.2.0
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
