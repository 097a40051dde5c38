---
- name: Include a file of tasks
  ansible.builtin.include_tasks: "{{ [_handoff_folder, _handoff_file | expanduser] | path_join }}"
  vars:
    _handoff_source: "{{ ansible_inventory_sources | first }}"
    _handoff_folder: "{{ inventory_dir | default(_handoff_source if _handoff_source is directory else _handoff_source | dirname) }}"
  loop: "{{ [_handoff_files] | flatten | select | list }}"
  loop_control:
    loop_var: _handoff_file
  tags: [always]
