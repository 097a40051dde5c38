---
plugin: handoff.terraform.inventory
group_by:
  - resource
instances:
  - terraform_data.web
