---
galaxy_info:
  author: The handoff.terraform maintainers
  description: Install Habitat, start its supervisor and load services
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
