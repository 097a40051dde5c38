- hosts: localhost
  gather_facts: false
  roles: [handoff.terraform.plan]

- hosts: tf_replacing
  serial: 1
  gather_facts: false
  vars:
    handoff_cloud_init: false
  pre_tasks:
    - name: drain
      ansible.builtin.raw: "true"
  roles: [handoff.terraform.replace]
  post_tasks:
    - name: check
      ansible.builtin.raw: test {{ inventory_hostname }} != {{ broken | default('none') }}

- hosts: localhost
  gather_facts: false
  roles: [handoff.terraform.apply]

- hosts: tf_created
  gather_facts: false
  tasks:
    - name: configure
      ansible.builtin.raw: "true"

- hosts: localhost
  gather_facts: false
  roles: [handoff.terraform.finish]
