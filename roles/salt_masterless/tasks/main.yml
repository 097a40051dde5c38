---
- name: Check the arguments
  ansible.builtin.import_tasks: check.yml

- name: Set up Salt and apply the states
  become: "{{ not salt_masterless_disable_sudo | bool }}"
  block:
    - name: Look for Salt
      handoff.terraform.remote_exec:
        inline:
          - command -v salt-call || true
      register: _salt_masterless_found
      when: not salt_masterless_skip_bootstrap | bool
      check_mode: false
      changed_when: false

    - name: Install Salt
      handoff.terraform.remote_exec:
        inline:
          - set -e
          - url={{ salt_masterless_installer_url | quote }} installer=$(mktemp)
          - trap 'rm -f "$installer"' EXIT
          - if command -v curl > /dev/null
          - then curl -fsSL --proto-redir =https -o "$installer" "$url"
          - else wget -O "$installer" "$url"
          - fi
          - sh "$installer" {{ salt_masterless_bootstrap_args }}
      when: not salt_masterless_skip_bootstrap | bool and not _salt_masterless_found.stdout

    - name: Upload the minion's configuration
      handoff.terraform.file:
        source: "{{ salt_masterless_minion_config_file }}"
        destination: /etc/salt/minion
        mode: "0600"
      when: salt_masterless_minion_config_file is truthy
      diff: false

    - name: Mirror the states and the pillar
      ansible.builtin.include_tasks: mirror.yml
      loop: "{{ _salt_masterless_trees | selectattr('local') }}"
      loop_control:
        loop_var: _salt_masterless_tree
        label: "{{ _salt_masterless_tree.name }}"

    - name: Apply the states
      ansible.builtin.import_tasks: apply.yml
      when: not ansible_check_mode
