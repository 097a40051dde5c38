---
argument_specs:
  main:
    short_description: Apply what is left of the plan, and fill tf_created
    description:
      - Applies nothing if a host that is about to go has failed, or if C(--limit) leaves it out.
      - Reads the inventory again, fills C(tf_created) and C(tf_updated), and sets C(handoff_applied).
      - Run it on localhost. The role C(plan) has its variables.
    author: The handoff.terraform maintainers
    version_added: 1.1.0
    options: {}
