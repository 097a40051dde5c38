---
galaxy_info:
  author: The handoff.terraform maintainers
  description: Install Chef Infra Client, register the node and converge it
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
