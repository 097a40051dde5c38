---
# What the provisioners did at creation. Each play waits for the resources of those before it.

# If --limit leaves out localhost, another host stands in. Nothing connects to it.
- name: Find the instances  # noqa: run-once[play]
  hosts: localhost,all
  gather_facts: false
  run_once: true
  tasks:
    - name: Compare the resources with the project and its state
      handoff.terraform.find_instances:
        resources:
          - terraform_data.web
      register: tf_found

    - name: Add the hosts that the inventory lacks
      ansible.builtin.add_host:
        name: "{{ item.name }}"
        groups: "{{ item.groups }}"
        ansible_host: "{{ item.ansible_host | default(omit) }}"
        tf_address: "{{ item.tf_address | default(omit) }}"
        tf_id: "{{ item.tf_id | default(omit) }}"
        tf_source: "{{ item.tf_source | default(omit) }}"
        tf_workspace: "{{ item.tf_workspace | default(omit) }}"
      loop: "{{ tf_found.hosts }}"
      changed_when: false

- name: Provision terraform_data.web
  hosts: tf_instances_terraform_data_web
  strategy: ansible.builtin.host_pinned
  gather_facts: false
  tasks:
    - name: See whether the instance is new
      handoff.terraform.provisioning:
        state: started
      register: tf_instance

    - name: Run its steps
      ansible.builtin.include_tasks: tasks/provision/terraform_data.web.yml
      when: tf_instance.due

    - name: Record it as provisioned
      handoff.terraform.provisioning:
        state: finished
      when: tf_instance.due
