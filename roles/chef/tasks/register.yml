---
- name: Check which vault items the node can already read
  handoff.terraform.remote_exec:
    inline:
      - "{{ _chef_knife }} vault show {{ _chef_item }} -M client {{ _chef_as_node }} {{ _chef_system.discard_output }}"
  loop: "{{ _chef_vault_items if 'registered' in _chef_found.stdout_lines else [] }}"
  loop_control:
    loop_var: _chef_item
  register: _chef_tried
  check_mode: false
  changed_when: false
  failed_when: false

- name: Do what needs the Chef user's key
  vars:
    _chef_registering: "{{ not chef_skip_register | bool and 'registered' not in _chef_found.stdout_lines }}"
    _chef_readable_items: "{{ _chef_tried.results | selectattr('rc', 'eq', 0) | map(attribute='_chef_item') }}"
    _chef_unreadable_items: "{{ _chef_vault_items | reject('in', _chef_readable_items) }}"
  block:
    - name: Write the user's key
      handoff.terraform.file:
        content: "{{ chef_user_key | string }}"
        destination: "{{ _chef_user_key_file }}"
        mode: "{{ _chef_private_mode }}"
      when: _chef_registering or _chef_unreadable_items | length > 0
      no_log: true

    - name: Create the client
      ansible.builtin.import_tasks: client.yml
      when: _chef_registering

    - name: Install chef-vault
      handoff.terraform.remote_exec:
        inline:
          - "{{ _chef_gem }} install chef-vault"
      when: _chef_unreadable_items | length > 0

    - name: Take the former client out of the vaults
      handoff.terraform.remote_exec:
        inline:
          - "{{ _chef_knife }} vault remove {{ _chef_item }} -C '{{ chef_node_name }}' -M client {{ _chef_as_user }}"
      loop: "{{ _chef_unreadable_items if chef_recreate_client | bool else [] }}"
      loop_control:
        loop_var: _chef_item

    - name: Add the client to the vaults
      handoff.terraform.remote_exec:
        inline:
          - "{{ _chef_knife }} vault update {{ _chef_item }} -C '{{ chef_node_name }}' -M client {{ _chef_as_user }}"
      loop: "{{ _chef_unreadable_items }}"
      loop_control:
        loop_var: _chef_item
  always:
    # This happens even if this run wrote no key, because a run that lost its connection may have left one behind.
    - name: Remove the user's key
      handoff.terraform.remote_exec:
        inline:
          - "{{ _chef_system.remove }} '{{ _chef_user_key_file }}'"
        removes: "{{ _chef_user_key_file }}"
