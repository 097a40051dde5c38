---
argument_specs:
  main:
    short_description: Record which machines are done, and fail if any is not
    description:
      - A new machine stays in C(tf_created), in later runs too, until a run comes here without a failure on it.
      - Run it on localhost, in the last play. The role C(plan) has its variables.
    author: The handoff.terraform maintainers
    version_added: 1.1.0
    options: {}
