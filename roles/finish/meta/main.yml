---
galaxy_info:
  author: The handoff.terraform maintainers
  description: Record which machines are done, and fail if any is not
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
