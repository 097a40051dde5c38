---
- name: Check the names
  ansible.builtin.fail:
    msg: "Puppet does not take {{ _puppet_bad_names | to_json }}: use letters, digits and _ . : - in a name."
  vars:
    _puppet_names: "{{ [puppet_server, puppet_environment] + [puppet_certname] | select | list }}"
    _puppet_bad_names: "{{ _puppet_names | map('string') | reject('match', '\\w[\\w.:-]*\\Z') }}"
  when: _puppet_bad_names | length > 0

- name: Set up and run the agent
  become: "{{ not _puppet_windows and puppet_use_sudo | bool }}"
  block:
    - name: Look for the agent
      handoff.terraform.remote_exec:
        inline:
          - "{{ _puppet_system.prefix }} {{ _puppet_system.installed }}"
      register: _puppet_installed
      check_mode: false
      changed_when: false

    - name: Install the agent
      handoff.terraform.remote_exec:
        script: "{{ _puppet_system.install }}"
      environment:
        INSTALLER_URL: "{{ puppet_installer_url or _puppet_system[_puppet_edition] }}"
        INSTALLER_CA: "{{ puppet_installer_ca }}"
        INSTALLER_EDITION: "{{ _puppet_edition }}"
      when: not puppet_skip_install | bool and 'True' not in _puppet_installed.stdout_lines

    - name: Configure the agent
      ansible.builtin.import_tasks: configure.yml
      when: not ansible_check_mode or 'True' in _puppet_installed.stdout_lines

    # Without --strict_environment_mode, the agent silently uses production when the environment does not exist.
    # For production the flag is left out, so that the server's node classifier may still choose another environment.
    - name: Run the agent
      handoff.terraform.remote_exec:
        inline:
          - >-
            {{ _puppet_command }} agent --test --color=false --server '{{ puppet_server }}' --environment '{{ puppet_environment }}'
            {{ '' if puppet_environment == 'production' else '--strict_environment_mode' }}
      register: _puppet_run
      changed_when: _puppet_run.rc | default(none) in [2, 6]
      failed_when: _puppet_run.rc | default(none) not in [0, 2]
      when: not ansible_check_mode
