---
galaxy_info:
  author: The handoff.terraform maintainers
  description: Apply what is left of the plan, and fill tf_created
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
