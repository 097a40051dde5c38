---
# Windows has no file modes, and lets every user read below C:\. The two SIDs are SYSTEM and Administrators.
- name: Let only administrators read Chef's folder
  handoff.terraform.remote_exec:
    inline:
      - New-Item -ItemType Directory -Force '{{ _chef_folder }}' > $null
      - icacls '{{ _chef_folder }}' /inheritance:r /grant:r '*S-1-5-18:(OI)(CI)F' '*S-1-5-32-544:(OI)(CI)F'
  when: _chef_windows and 'registered' not in _chef_found.stdout_lines

- name: Write client.rb
  handoff.terraform.file:
    content: "{{ lookup('ansible.builtin.template', 'client.rb.j2') }}"
    destination: "{{ _chef_folder }}/client.rb"
    mode: "{{ _chef_private_mode }}"

- name: Write first-boot.json
  handoff.terraform.file:
    content: "{{ _chef_attributes | combine(_chef_run_list_entry) | to_json(sort_keys=true) }}"
    destination: "{{ _chef_folder }}/first-boot.json"
    mode: "{{ _chef_private_mode }}"
  vars:
    _chef_run_list_entry: "{{ {} if chef_use_policyfile | bool else {'run_list': [chef_run_list] | flatten} }}"

- name: Write the data bag secret
  handoff.terraform.file:
    content: "{{ chef_secret_key | string }}"
    destination: "{{ _chef_folder }}/encrypted_data_bag_secret"
    mode: "{{ _chef_private_mode }}"
  when: chef_secret_key is truthy
  no_log: true

- name: Upload the Ohai hints
  handoff.terraform.file:
    source: "{{ _chef_hint }}"
    destination: "{{ _chef_folder }}/ohai/hints/{{ _chef_hint | basename }}"
    mode: "{{ _chef_private_mode }}"
  loop: "{{ [chef_ohai_hints] | flatten }}"
  loop_control:
    loop_var: _chef_hint
