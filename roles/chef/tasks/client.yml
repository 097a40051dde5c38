---
- name: Fetch the server's certificates
  handoff.terraform.remote_exec:
    inline:
      - "{{ _chef_knife }} ssl fetch {{ _chef_as_node }}"
  when: chef_fetch_chef_certificates | bool

- name: Look for a node and a client of this name
  handoff.terraform.remote_exec:
    inline:
      - "{{ _chef_knife }} {{ _chef_kind }} show '{{ chef_node_name }}' {{ _chef_as_user }} {{ _chef_system.discard_output }}"
  loop: "{{ [] if ansible_check_mode else ['node', 'client'] }}"
  loop_control:
    loop_var: _chef_kind
  register: _chef_shown
  changed_when: false
  failed_when: false

- name: Free the name on the Chef server
  vars:
    _chef_existing: "{{ _chef_shown.results | selectattr('rc', 'eq', 0) | map(attribute='_chef_kind') }}"
  block:
    - name: Refuse to replace an existing client
      ansible.builtin.fail:
        msg: >-
          The Chef server already has a client {{ chef_node_name }}.
          Choose another chef_node_name, or set chef_recreate_client to replace it.
      when: "'client' in _chef_existing and not chef_recreate_client | bool"

    - name: Delete the former node and client
      handoff.terraform.remote_exec:
        inline:
          - "{{ _chef_knife }} {{ _chef_kind }} delete '{{ chef_node_name }}' -y {{ _chef_as_user }}"
      loop: "{{ _chef_existing }}"
      loop_control:
        loop_var: _chef_kind

- name: Create the client and its key
  handoff.terraform.remote_exec:
    inline:
      - "{{ _chef_knife }} client create '{{ chef_node_name }}' -d -f '{{ _chef_folder }}/client.pem' {{ _chef_as_user }}"
