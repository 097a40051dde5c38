---
- name: Check the arguments
  ansible.builtin.import_tasks: check.yml

- name: Set up Habitat
  become: "{{ habitat_use_sudo | bool }}"
  block:
    - name: Check which parts of Habitat are already set up
      handoff.terraform.remote_exec:
        inline:
          - "{{ _habitat_script_header }}"
          - found() { what=$1; shift; if "$@" > /dev/null 2>&1; then echo "$what"; fi; }
          - found installed command -v hab
          - found licence test -e /hab/accepted-licenses/habitat
          - found user id hab
          - found supervisor hab pkg path {{ _habitat_supervisor }}
          - found running hab svc status {{ _habitat_remote_option }}
          - found enabled systemctl is-enabled {{ habitat_service_name | quote }}
      register: _habitat_found
      check_mode: false
      changed_when: false

    - name: Write the tokens
      handoff.terraform.file:
        content: |
          # Read by the supervisor's unit, and before each call of hab.
          {% for name, value in _habitat_tokens.items() if value %}
          {{ name }}={{ value | trim | quote }}
          {% endfor %}
        destination: "{{ _habitat_tokens_file }}"
        mode: "0600"
      register: _habitat_tokens_written
      no_log: true

    - name: Install Habitat
      ansible.builtin.import_tasks: install.yml

    - name: Run the supervisor
      ansible.builtin.import_tasks: supervisor.yml

    # The loop is over positions, because Ansible prints a loop's items and a service's settings hold secrets.
    - name: Load the services
      ansible.builtin.include_tasks: service.yml
      loop: "{{ range(habitat_service | length) | list }}"
      loop_control:
        loop_var: _habitat_position
      vars:
        _habitat_service: "{{ habitat_service[_habitat_position] }}"
