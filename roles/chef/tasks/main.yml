---
- name: Check the arguments
  ansible.builtin.import_tasks: check.yml

- name: Set up and converge the node
  become: "{{ not (_chef_windows or chef_prevent_sudo | bool) }}"
  block:
    - name: Check whether Chef is installed and the node is registered
      handoff.terraform.remote_exec:
        script: inspect.{{ _chef_system.extension }}
      environment:
        CHEF_FOLDER: "{{ _chef_folder }}"
      register: _chef_found
      check_mode: false
      changed_when: false

    - name: Install Chef
      handoff.terraform.remote_exec:
        script: install.{{ _chef_system.extension }}
      environment: "{{ _chef_installer | combine(_chef_proxies) }}"
      vars:
        _chef_installer:
          INSTALLER_URL: "{{ chef_installer_url or 'https://omnitruck.chef.io/install.' ~ _chef_system.extension }}"
          INSTALLER_VERSION: "{{ chef_version }}"
          INSTALLER_CHANNEL: "{{ chef_channel }}"
      when: not chef_skip_install | bool and 'installed' not in _chef_found.stdout_lines

    - name: Configure the client
      ansible.builtin.import_tasks: configure.yml

    - name: Register the node and give it access to its vaults
      ansible.builtin.import_tasks: register.yml

    - name: Converge the node
      ansible.builtin.import_tasks: converge.yml
