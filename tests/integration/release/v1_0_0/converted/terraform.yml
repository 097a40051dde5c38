---
plugin: handoff.terraform.inventory
group_by:
  - resource
attributes:
  - id
  - private_ip
