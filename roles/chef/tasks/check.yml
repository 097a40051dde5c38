---
- name: Check that there is something to run
  ansible.builtin.fail:
    msg: Set chef_run_list, or chef_use_policyfile with both chef_policy_name and chef_policy_group.
  when: not (chef_policy_name and chef_policy_group) if chef_use_policyfile | bool else chef_run_list is undefined

- name: Check the names
  ansible.builtin.fail:
    msg: "Chef does not take {{ _chef_bad_names | to_json }}: use letters, digits and _ . : @ - in a name."
  vars:
    _chef_names:
      - "{{ chef_node_name }}"
      - "{{ chef_user_name }}"
      - "{{ chef_environment }}"
      - "{{ [chef_named_run_list] | select }}"
      - "{{ _chef_vaults | list }}"
      - "{{ _chef_vaults.values() | list }}"
    _chef_bad_names: "{{ _chef_names | flatten | map('string') | reject('match', '\\w[\\w.:@-]*\\Z') }}"
  when: _chef_bad_names | length > 0

- name: Check that the user's key would not overwrite the node's key
  ansible.builtin.fail:
    msg: The key of a chef_user_name "client" would replace the node's client.pem. Register as another user.
  when: chef_user_name | lower == 'client'
