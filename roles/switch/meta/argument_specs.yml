---
argument_specs:
  main:
    short_description: Give the new machines of the current batch their traffic
    description:
      - Put it after the role C(launch) or C(replace), once the machine is configured and checked.
      - Runs pending handlers, applies what is held, and waits until AWS's load balancers call the machine healthy.
      - A play that leaves it out gets it when the batch has passed.
    author: The handoff.terraform maintainers
    version_added: 1.2.0
    options: {}
