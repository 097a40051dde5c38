---
namespace: handoff
name: terraform
version: 1.2.0
readme: README.md
authors:
  - The handoff.terraform maintainers
description: Terraform and OpenTofu build the machines; this collection hands them to Ansible.
license:
  - GPL-3.0-or-later
tags:
  - cloud
  - infrastructure
  - inventory
  - opentofu
  - terraform
repository: https://example.com/handoff.terraform
build_ignore:
  - .*
  - "*/__pycache__"
  - Makefile
  - benchmarks
  - constraints.txt
  - dist
  - pyproject.toml
  - tests
