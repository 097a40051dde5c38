---
galaxy_info:
  author: The handoff.terraform maintainers
  description: Replace the machines of the current batch
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
