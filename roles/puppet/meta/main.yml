---
galaxy_info:
  author: The handoff.terraform maintainers
  description: Install the Puppet agent, get its certificate signed and run it
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
