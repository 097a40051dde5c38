---
- name: Run chef-client and keep its log
  block:
    # 35, 37 and 213 mean a reboot that is scheduled, one that is needed, and an upgrade of Chef itself.
    - name: Run chef-client
      handoff.terraform.remote_exec:
        inline:
          - >-
            {{ _chef_system.prefix }} chef-client -j '{{ _chef_folder }}/first-boot.json'
            {% if not chef_use_policyfile | bool %}-E '{{ chef_environment }}'
            {% elif chef_named_run_list %}-n '{{ chef_named_run_list }}'{% endif %}
      register: _chef_run
      retries: "{{ chef_max_retries }}"
      delay: "{{ chef_wait_for_retry }}"
      until: >-
        _chef_run.rc | default(none) not in [chef_retry_on_exit_code] | flatten | map('int')
        or _chef_run.attempts | default(1) > chef_max_retries | int
      changed_when: >-
        _chef_run.rc | default(0) != 0 or _chef_run.attempts | default(1) > 1
        or _chef_run.stdout | default('') is not search(' 0/[0-9]+ resources updated')
      failed_when: _chef_run.rc | default(none) not in [0, 35, 37, 213]
      when: not ansible_check_mode
  always:
    - name: Keep the log on the controller
      when: chef_log_to_file | bool and _chef_run.stdout is defined
      vars:
        ansible_become: false
      block:
        - name: Find the playbook's folder
          handoff.terraform.local_exec:
            command: pwd
            quiet: true
          register: _chef_base
          changed_when: false

        - name: Write the log
          handoff.terraform.file:
            content: "{{ _chef_run.stdout ~ _chef_run.stderr }}"
            destination: "{{ _chef_base.stdout_lines[0] }}/logfiles/{{ chef_node_name }}"
            mode: "0600"
          delegate_to: localhost
          changed_when: false
