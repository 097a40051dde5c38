---
galaxy_info:
  author: The handoff.terraform maintainers
  description: Make the plan, or open the approved one, and fill the groups
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
