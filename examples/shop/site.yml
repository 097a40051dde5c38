---
- name: Plan
  hosts: localhost
  gather_facts: false
  roles: [handoff.terraform.plan]

- name: Launch the new machines, a batch at a time
  hosts: tf_creating:tf_replacing
  serial: 1
  gather_facts: false
  roles: [handoff.terraform.launch, web, health_check, handoff.terraform.switch, handoff.terraform.retire]

- name: Apply the rest
  hosts: localhost
  gather_facts: false
  roles: [handoff.terraform.apply]

- name: Configure all machines
  hosts: tag_Role_web
  gather_facts: false
  tags: [config]
  pre_tasks:
    - name: Wait for the machine
      handoff.terraform.wait_for_machine:
        cloud_init: "{{ handoff_cloud_init }}"
  roles: [web]

- name: Finish
  hosts: localhost
  gather_facts: false
  roles: [handoff.terraform.finish]
