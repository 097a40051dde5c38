---
- name: Run the installer
  handoff.terraform.remote_exec:
    inline:
      - "{{ _habitat_script_header }}"
      - installer=$(mktemp)
      - trap 'rm -f "$installer"' EXIT
      - curl -fsSL --proto-redir =https -o "$installer" {{ habitat_installer_url | quote }}
      - bash "$installer" {{ '-v ' ~ habitat_version | quote if habitat_version else '' }}
  when: not habitat_skip_install | bool and 'installed' not in _habitat_found.stdout_lines

- name: Accept the licence
  handoff.terraform.remote_exec:
    inline:
      - "{{ _habitat_script_header }}"
      - HAB_LICENSE=accept hab -V
  when: habitat_accept_license | bool and 'licence' not in _habitat_found.stdout_lines

- name: Add the user hab
  handoff.terraform.remote_exec:
    inline:
      - "{{ _habitat_script_header }}"
      - hab pkg install core/busybox
      - hab pkg exec core/busybox adduser -D -g '' hab
  when: "'user' not in _habitat_found.stdout_lines"

- name: Install the supervisor
  handoff.terraform.remote_exec:
    inline:
      - "{{ _habitat_script_header }}"
      - hab pkg install {{ _habitat_supervisor }}
  when: "'supervisor' not in _habitat_found.stdout_lines"
