---
plugin: handoff.terraform.inventory
