---
- name: Leave the load balancer
  handoff.terraform.local_exec:
    command: "{{ playbook_dir | quote }}/lab drain {{ inventory_hostname | quote }}"
