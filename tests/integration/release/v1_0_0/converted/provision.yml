---
# What the provisioners did at creation. Each step runs once for each machine.

- name: Check the inventory
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Stop if the state was not read
      ansible.builtin.fail:
        msg: Give the inventory with -i terraform.yml, and see the warnings above.
      when: "'terraform' not in groups"

- name: Provision aws_instance.web
  hosts: tf_resource_aws_instance_web
  gather_facts: false
  any_errors_fatal: true
  vars:
    ansible_host: "{{ tf_attributes.private_ip | default('no-address.invalid.', true) }}"
    ansible_user: "{{ var_user }}"
    ansible_port: "{{ var_port }}"
    ansible_ssh_private_key_file: "{{ [project_dir, var_key_file | expanduser] | path_join }}"
    ansible_host_key_checking: false
    ansible_ssh_extra_args: -o IdentityAgent=none -o UserKnownHostsFile=/dev/null -o LogLevel=ERROR
  tasks:
    # main.tf:23: provisioner "file"
    - name: Write <id>.conf
      handoff.terraform.file:
        content: "{{ local_shop }} {{ '10.0.1.0/24' | handoff.terraform.function('cidrhost', tf_index | default(0) + 5) }}"
        destination: "{{ tf_attributes.id }}.conf"
        once: aws_instance.web step 1

    # main.tf:28: provisioner "remote-exec"
    - name: Run echo <id> >> provisioned
      handoff.terraform.remote_exec:
        inline:
          - echo {{ tf_attributes.id }} >> provisioned
        once: aws_instance.web step 2

    # main.tf:32: provisioner "local-exec"
    - name: Run echo <id> >> noted on the controller
      handoff.terraform.local_exec:
        command: echo {{ tf_attributes.id }} >> noted
        once: aws_instance.web step 3

- name: Provision null_resource.announce
  hosts: localhost
  gather_facts: false
  any_errors_fatal: true
  tasks:
    # main.tf:40: provisioner "local-exec"
    - name: Run echo <aws_instance_web> >> announced on the controller
      handoff.terraform.local_exec:
        command: echo {{ aws_instance_web | map(attribute='id') | list | join(',') }} >> announced
        quiet: true
        once: null_resource.announce step 1 for {{ null_resource_announce_id }}
        triggers: "{{ null_resource_announce_triggers }}"
      when: null_resource_announce_id != ''
