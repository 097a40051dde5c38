---
- name: Plan
  hosts: localhost
  gather_facts: false
  roles: [handoff.terraform.plan]

- name: Launch each new machine beside the old one
  hosts: tf_creating:tf_replacing
  serial: 1
  gather_facts: false
  roles: [handoff.terraform.launch, web, health_check, handoff.terraform.switch, handoff.terraform.retire]

- name: Apply the rest
  hosts: localhost
  gather_facts: false
  roles: [handoff.terraform.apply, handoff.terraform.finish]
