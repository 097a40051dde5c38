---
galaxy_info:
  author: The handoff.terraform maintainers
  description: Take the old machines of the current batch out of service, and destroy them
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
