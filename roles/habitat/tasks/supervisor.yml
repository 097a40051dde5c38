---
# printf is built into the shell, so the key does not show in the list of processes.
- name: Import the ring key
  handoff.terraform.remote_exec:
    inline:
      - "{{ _habitat_script_header }}"
      - printf '%s\n' {{ _habitat_key_lines | map('quote') | join(' ') }} | hab ring key import
    creates: /hab/cache/keys/{{ _habitat_key_lines[1] }}.sym.key
  vars:
    _habitat_key_lines: "{{ habitat_ring_key_content.strip().splitlines() }}"
  when: habitat_ring_key_content is truthy
  no_log: true

- name: Write the control secret
  handoff.terraform.file:
    content: "{{ habitat_ctl_secret | string }}"
    destination: /hab/sup/default/CTL_SECRET
    mode: "0600"
  when: habitat_ctl_secret is truthy
  register: _habitat_secret_written
  no_log: true

- name: Run the supervisor under systemd
  when: habitat_service_type == 'systemd'
  block:
    - name: Write the unit
      handoff.terraform.file:
        content: "{{ lookup('ansible.builtin.template', 'supervisor.service.j2') }}"
        destination: /etc/systemd/system/{{ habitat_service_name }}.service
        mode: "0644"
      register: _habitat_unit_written

    - name: Start the unit
      handoff.terraform.remote_exec:
        inline:
          - set -e
          - systemctl daemon-reload
          - systemctl enable {{ habitat_service_name | quote }}
          - systemctl restart {{ habitat_service_name | quote }}
      when: >-
        ['running', 'enabled'] is not subset(_habitat_found.stdout_lines)
        or [_habitat_unit_written, _habitat_tokens_written, _habitat_secret_written] | select('changed') | list | length > 0

- name: Run the supervisor in the background
  handoff.terraform.remote_exec:
    inline:
      - "{{ _habitat_script_header }}"
      - (umask 077 && touch /hab/sup/default/sup.log)
      - setsid hab sup run {{ _habitat_flags }} < /dev/null >> /hab/sup/default/sup.log 2>&1 &
  when: habitat_service_type == 'unmanaged' and 'running' not in _habitat_found.stdout_lines

- name: Wait until the supervisor answers
  handoff.terraform.remote_exec:
    inline:
      - "{{ _habitat_script_header }}"
      - for _ in $(seq 120); do hab svc status {{ _habitat_remote_option }} > /dev/null 2>&1 && exit; sleep 1; done
      - echo 'The supervisor did not answer in two minutes. Read its journal, or /hab/sup/default/sup.log.' >&2
      - hab svc status {{ _habitat_remote_option }}
  changed_when: false
