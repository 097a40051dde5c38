---
# The steps of terraform_data.web, for each instance that is new.

- name: Provision terraform_data.web
  vars:
    self_input: "{{ lookup('handoff.terraform.expression', 'self.input', **tf_instance.as_text) }}"
  block:
    # main.tf:17: provisioner "remote-exec"
    - name: Append to provisioned
      handoff.terraform.remote_exec:
        inline:
          - echo {{ self_input }} >> provisioned
        once: terraform_data.web step 1
      vars:
        ansible_connection: ssh
        ansible_host: 127.0.0.1
        ansible_user: "{{ input_user or 'root' }}"
        ansible_port: "{{ input_port or 22 }}"
        ansible_ssh_private_key_file: "{{ [tf_instance.folder, input_key_file | expanduser] | path_join }}"
        ansible_host_key_checking: false
        ansible_ssh_extra_args: -o IdentityAgent=none -o UserKnownHostsFile=/dev/null -o LogLevel=ERROR
        input_user: "{{ lookup('handoff.terraform.expression', 'var.user', **tf_instance.as_text) }}"
        input_port: "{{ lookup('handoff.terraform.expression', 'var.port', **tf_instance.as_text) }}"
        input_key_file: "{{ lookup('handoff.terraform.expression', 'var.key_file', **tf_instance.as_text) }}"

    # main.tf:21: provisioner "local-exec"
    - name: Append to noted on the controller
      handoff.terraform.local_exec:
        command: echo {{ self_input }} >> noted
        working_dir: "{{ tf_instance.folder }}"
        quiet: true
        once: terraform_data.web step 2
