---
- name: Plan
  hosts: localhost
  gather_facts: false
  roles: [handoff.terraform.plan]

- name: Replace the machines, a batch at a time
  hosts: tf_replacing
  # From group_vars, so that the plan's summary shows the same batches. --syntax-check has no hostvars.
  serial: "{{ hostvars.localhost.handoff_serial | default(1) }}"
  gather_facts: false
  roles: [drain, handoff.terraform.replace, web]
  post_tasks:
    - name: Check the new machine
      ansible.builtin.import_role:
        name: health_check

- name: Drain the machines that go for good
  hosts: tf_destroying
  gather_facts: false
  roles: [drain]

- name: Apply the rest
  hosts: localhost
  gather_facts: false
  roles: [handoff.terraform.apply]

- name: Configure the machines
  hosts: tag_Role_web
  gather_facts: false
  roles: [web, health_check]

- name: Finish
  hosts: localhost
  gather_facts: false
  roles: [handoff.terraform.finish]
