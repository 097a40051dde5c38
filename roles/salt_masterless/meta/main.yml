---
galaxy_info:
  author: The handoff.terraform maintainers
  description: Install Salt and apply a state tree without a master
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
