---
galaxy_info:
  author: The handoff.terraform maintainers
  description: Give the new machines of the current batch their traffic
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
