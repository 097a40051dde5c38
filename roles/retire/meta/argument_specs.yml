---
argument_specs:
  main:
    short_description: Take the old machines of the current batch out of service, and destroy them
    description:
      - Put it after the role C(switch), in a play that has the role C(launch).
      - Runs the destroy-time tasks as the old machine, takes it out of its balancers, waits until it has drained, and destroys it.
      - A play that leaves it out gets it when the batch has passed.
    author: The handoff.terraform maintainers
    version_added: 1.2.0
    options:
      handoff_destroy_tasks:
        description: Files of tasks for each old machine. They run once the new one serves.
        type: raw
