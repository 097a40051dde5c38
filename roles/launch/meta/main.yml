---
galaxy_info:
  author: The handoff.terraform maintainers
  description: Make the new machines of the current batch while the old ones serve
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
